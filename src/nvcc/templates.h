/* Kernel templates, which leave no trace in the PTX until they are instantiated. */
#pragma once

#include <glib.h>

/* "template <class T> reduce(const T *in, T *out)" for each one in the text. It is read without the
 * preprocessor, so this is only good for hints. */
GPtrArray *fpv_find_kernel_templates(GBytes *text);
