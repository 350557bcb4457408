/* C++ names, as users write them. */
#pragma once

#include <stdbool.h>

/* Without a function's return type, or namespaces that have no name. NULL if the name is not a mangled one.
 * The caller frees it. */
char *fpv_demangle(const char *ptx_name);

/* The same, but with "(anonymous namespace)::". */
char *fpv_demangle_whole(const char *ptx_name);

/* The name without what nvcc puts before one that is private to a relocatable unit. */
const char *fpv_after_static_prefix(const char *name);

/* Whether a user's `name` fits a variable of the PTX: as it is there, demangled, or without its scopes. */
bool fpv_variable_is_named(const char *ptx_name, const char *name);

/* A variable's name as the source has it, without its scopes. The caller frees it. */
char *fpv_plain_variable_name(const char *name);

/* What a variable is called in every build: "ns::table". The caller frees it. */
char *fpv_variable_identity(const char *ptx_name);

/* The types in "(float*, pair<int, int>)". The caller frees them. */
char **fpv_split_parameters(const char *list);
