/* An application's nvcc command line: what is compiled, how, and how it is linked. Lists end with NULL. */
#pragma once

#include "nvcc/words.h"

typedef enum {
    FPV_ITEM_CUDA,    /* a source with kernels */
    FPV_ITEM_SOURCE,  /* C or C++ */
    FPV_ITEM_OBJECT,  /* or a library's file */
    FPV_ITEM_COMPILE, /* may change what a source means */
    FPV_ITEM_LINK,
    FPV_ITEM_STEERING, /* says what to make, where, and what to print */
} FpvItemRole;

/* A file, or a flag with its value. */
typedef struct {
    FpvItemRole role;
    FpvFlag flag;
    char *const *start, *const *end; /* its words */
} FpvItem;

/* FpvItem, which borrow from the words. */
GArray *fpv_items_read(char *const *words);

/* Whether it is one of these flags, which end with NULL. Those that nvcc/words.c knows go by short names. */
bool fpv_item_is(const FpvItem *item, ...) G_GNUC_NULL_TERMINATED;
void fpv_item_append(GPtrArray *words, const FpvItem *item);

/* Appends copies of the words, which end with NULL, to an array that owns its strings. */
void fpv_words_append(GPtrArray *words, ...) G_GNUC_NULL_TERMINATED;

/* The words with `device` as their architecture, if they name none or leave it to the machine. The caller
 * frees them. */
char **fpv_words_for_device(char *const *words, const char *device);

/* Those that may change what a source means, as an FpvUnit has them: good in any folder and environment.
 * nvcc drops the backslashes in a macro that it is given, and `fpverify program` does not. */
char **fpv_items_unit_words(const GArray *items, bool drops_backslashes);

/* Against the working directory. The caller frees it. */
char *fpv_absolute_path(const char *path);
