/* The commands and their options. One table drives parsing, --help, completion and a suite's keys. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef enum {
    FPV_COMMAND_PROGRAM,
    FPV_COMMAND_BUILD,
    FPV_COMMAND_EXEC,
    FPV_COMMAND_MATMUL,
    FPV_COMMAND_STENCIL,
    FPV_COMMAND_ZERO,
    FPV_COMMAND_RUN,
    FPV_COMMAND_LIST,
    FPV_COMMAND_EXPLAIN,
    FPV_COMMAND_COMPARE,
    FPV_COMMAND_SWEEP,
    FPV_COMMAND_REGRESS,
    FPV_COMMAND_REPORT,
    FPV_COMMAND_COUNT
} FpvCommand;

extern const char *const fpv_command_names[FPV_COMMAND_COUNT + 1]; /* then NULL */

/* A set of commands, a bit each. `explain stencil` is the set of both. */
typedef unsigned FpvCommands;
enum {
    FPV_COMMANDS_ALL = (1 << FPV_COMMAND_COUNT) - 1,
    FPV_COMMANDS_OF_KERNELS =
        1 << FPV_COMMAND_MATMUL | 1 << FPV_COMMAND_STENCIL | 1 << FPV_COMMAND_ZERO | 1 << FPV_COMMAND_RUN,
    FPV_COMMANDS_OF_APPS = 1 << FPV_COMMAND_PROGRAM | 1 << FPV_COMMAND_EXEC,
    FPV_COMMANDS_THAT_MEASURE = FPV_COMMANDS_OF_KERNELS | FPV_COMMANDS_OF_APPS | 1 << FPV_COMMAND_EXPLAIN |
                                1 << FPV_COMMAND_COMPARE | 1 << FPV_COMMAND_SWEEP,
};

/* "matmul, stencil". The caller frees it. */
char *fpv_commands_text(FpvCommands commands);

typedef struct FpvRequest FpvRequest;

/* What an option's field is, and so what it takes. */
typedef enum {
    FPV_VALUE_FLAG,   /* bool */
    FPV_VALUE_WHOLE,  /* unsigned, of any size: from `least` to `most` */
    FPV_VALUE_LIMIT,  /* double: finite and not negative. NaN if none is given, and else the strictest. */
    FPV_VALUE_CHOICE, /* an enum: the words of `value` stand for `least` and those after it */
    FPV_VALUE_TEXT,   /* const char * */
    FPV_VALUE_TEXTS,  /* NULL, or a list of every one given that ends with NULL */
    FPV_VALUE_NAMES,  /* the same, and each may be several with commas between */
    FPV_VALUE_ARRAY,  /* FpvArrayName */
    FPV_VALUE_ARGS,   /* a file of more options, which are read at once */
    FPV_VALUE_OTHER,  /* whatever `read` makes of it */
} FpvValueKind;

/* Whether the value is a path, which is relative to the request's folder, and what happens there. */
typedef enum { FPV_PATH_NONE, FPV_PATH_READ, FPV_PATH_WRITTEN, FPV_PATH_SAVED_INTO } FpvPathUse;

typedef struct {
    const char *name;  /* without its dashes */
    const char *value; /* as --help shows it; NULL if it takes none */
    FpvCommands commands;
    const char *help;

    FpvValueKind kind;
    size_t offset, size; /* of its field in FpvRequest; a `read` may also fill those that go with it */
    uint64_t least, most;
    /* `text` lasts as long as the request. */
    bool (*read)(FpvRequest *request, const char *text, GError **error);

    FpvPathUse path;
    bool reaches_cases;  /* regress gives it to every case that takes it */
    bool shapes_plots;   /* and changes no figure */
    char letter;         /* of its short form, or 0 */
    const char *heading; /* in --help, over this option and those that follow */
} FpvOption;

/* In the order of --help, and ending with a NULL name. */
extern const FpvOption fpv_options[];

#define FPV_OPTION_FILLS(option, field) ((option)->offset == offsetof(FpvRequest, field))

/* By long name, without dashes, and perhaps with _ for -. NULL if there is none. */
const FpvOption *fpv_option_find(const char *name);
/* Fails for a word that names no option, and suggests the nearest. */
bool fpv_option_refuse(const char *word, GError **error);
