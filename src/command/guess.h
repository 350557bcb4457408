/* A launch that is made up from a kernel's declaration, for `list` to print. */
#pragma once

#include "compile/compile.h"
#include "ptx/signature.h"

typedef enum {
    FPV_INTEGERS_SMALL,
    FPV_INTEGERS_COUNTING,
    FPV_INTEGERS_ZERO,
    FPV_INTEGER_FILLS
} FpvIntegerFill;

/* What a trial did with a buffer. */
typedef struct {
    size_t reach_bytes, written_elements;
    bool is_read; /* other than by an atomic */
} FpvBufferUse;

/* The free choices. */
typedef struct {
    unsigned grid[3], block[3];
    size_t shared_bytes;
    unsigned extent; /* of each integer that may be a size */
    FpvIntegerFill integers;
    bool is_positive; /* its floats */
    /* NULL for buffers that are all large. Otherwise FpvBufferUse for each, to which it is cut. */
    const GArray *uses;
} FpvGuess;

typedef struct {
    const FpvProgram *program;
    FpvSignatures *signatures;
    const GArray *parameters; /* FpvDeclaredParameter */
} FpvGuessed;

typedef struct {
    GPtrArray *arguments, *symbols; /* char *: the values of --arg and of --symbol */
    unsigned size_count;            /* of the integers that got `extent` */
    bool has_integer_buffers;
    char *obstacle; /* NULL, or why there can be no command: "rows holds pointers" */
} FpvGuessText;

/* guess_text.c */
FpvGuessText fpv_guess_text(const FpvGuessed *kernel, const FpvGuess *guess);
void fpv_guess_text_clear(FpvGuessText *text);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FpvGuessText, fpv_guess_text_clear)

/* guess.c. Tries guesses on the emulator, and returns the options of the best, each after a space. *doubt is
 * NULL if that ran with no fault. Without any options, it says why there are none. The caller frees both. */
char *fpv_guess_launch(char **doubt, const FpvGuessed *kernel);
