/* What is asked for, in types. The program, suites and the library all ask for work through it. */
#pragma once

#include "app/app.h"
#include "base/ledger.h"
#include "builtin/builtin.h"
#include "command/option.h"
#include "command/spec.h"
#include "explain/explain.h"
#include "report/chart.h"
#include "sweep/sweep.h"

/* An option as it was given: for messages, the recorded command and the ledger. Work goes by the fields. */
typedef struct {
    const FpvOption *option;
    const char *text;        /* NULL for a flag */
    const char *path;        /* the text of a path, with the base directory in front */
    const char *args_folder; /* of the --args file that gave it, or NULL */
} FpvSetting;

typedef struct {
    const char *kernel;
    unsigned grid[3], block[3], cluster[3]; /* zeros until they are given */
    size_t shared_bytes;
    GPtrArray *arguments; /* FpvSpec */
} FpvLaunchRequest;

typedef struct {
    const char *a, *b, *label;
} FpvSwapRequest;

typedef struct {
    enum { FPV_RUN_ANYWHERE, FPV_RUN_ON_CPU, FPV_RUN_ON_GPU } place;
    unsigned gpu_index;
} FpvDeviceChoice;

typedef enum { FPV_FMAD_UNSAID, FPV_FMAD_ON, FPV_FMAD_OFF, FPV_FMAD_BOTH } FpvFmadChoice;

typedef struct {
    const char *suite;
    const char *baseline; /* NULL: beside the suite, NAME.baseline.json */
    bool update;
    const char *const *filters;        /* globs or parts of case names */
    const char *const *merge;          /* files that shards wrote as JSON; nothing is then run */
    const char *shard;                 /* its name, "2/8"; or NULL */
    uint64_t shard_index, shard_count; /* from 0; and 1 if there are no shards */
    const char *const *junit, *const *markdown;
    const char *history;
} FpvRegressOptions;

/* A field that no option has filled is zero, unless it says otherwise. The request owns all it points to. */
struct FpvRequest {
    FpvCommand command; /* of `explain stencil`, stencil; FPV_COMMAND_COUNT for a bare --help */
    bool explain, help, version;
    GPtrArray *operands; /* strings; once finished, without the command's own words */
    GPtrArray *passed; /* strings: the words after "--". Once finished, a command's that another is to run. */

    FpvSource source;
    FpvDeviceChoice device;
    FpvFmadChoice fmad;      /* once finished, it is among the builds */
    FpvVerifyOptions verify; /* without a GPU or progress */
    FpvExplainOptions explanation;
    bool allowed[FPV_CAUSE_COUNT];

    GPtrArray *earlier_launches;  /* FpvLaunchRequest */
    FpvLaunchRequest launch;      /* the last */
    GPtrArray *buffers, *symbols; /* FpvSpec */
    GPtrArray *swaps;             /* FpvSwapRequest */
    unsigned steps;

    /* These two lack what all commands share: the source, type, steps, seed and threads. */
    FpvBuiltinOptions builtin;
    FpvSweep sweep;
    FpvRegressOptions regress;
    FpvAppOptions app;

    const char *type_name;          /* NULL, or as it was given, */
    FpvArrayHint form;              /* with --shape; the type is FPV_TYPE_COUNT if none has that name */
    FpvArrayName result, reference; /* to judge; and for `compare`, against what */
    /* For `compare`, in place of its two files: `computed`, and one of the other two. */
    FpvArray *computed, *expected;
    GPtrArray *exact; /* FpvExact: one, or none */

    const char *const *json, *const *plot, *const *output;
    const char *save;
    FpvPlotOptions plots; /* without files */

    /* The state of reading. */
    char *base_directory;    /* of relative paths; NULL for the working directory */
    GPtrArray *settings;     /* FpvSetting, in order */
    FpvLedger *ledger;       /* of its files, from the first --args on */
    bool skips_args_files;   /* for a look at the words alone, which opens nothing */
    const char *args_folder; /* of the --args file that is being read, or NULL */
    unsigned args_depth;
    GError *bad_value; /* the first that a `read` refused: it counts once its option is known to apply */
    GPtrArray *kept;
};

FpvRequest *fpv_request_new(const char *base_directory);
void fpv_request_free(FpvRequest *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvRequest, fpv_request_free)

/* Fills an option's field from its text, which is NULL for a flag. Of one that takes one value the last
 * counts, but of a limit the strictest. */
bool fpv_request_set(FpvRequest *request, const FpvOption *option, const char *text, GError **error);
bool fpv_request_set_number(FpvRequest *request, const FpvOption *option, double number, GError **error);
/* For those who fill a field themselves: puts the option into the recorded command. */
const FpvSetting *fpv_request_record(FpvRequest *request, const FpvOption *option, const char *text);

/* Reads NULL-terminated words, without the program's name, after any read before. After a mistake the other
 * words are still read, for the sake of fpv_request_withdraw_reports. */
bool fpv_request_add_words(FpvRequest *request, const char *const *words, GError **error);
/* The same for text that is quoted as in a shell and may be empty, and for a file of that. */
bool fpv_request_add_line(FpvRequest *request, const char *line, GError **error);
bool fpv_request_add_file(FpvRequest *request, const char *path, GError **error);

/* Finds the command if none is set, or else the likeliest, and checks that the options and operands suit it.
 * Call it once, last. */
bool fpv_request_finish(FpvRequest *request, GError **error);

static inline FpvCommands fpv_request_commands(const FpvRequest *request)
{
    return 1U << request->command | (unsigned)request->explain << FPV_COMMAND_EXPLAIN;
}

/* The last time that an option was given, or NULL. */
const FpvSetting *fpv_request_given(const FpvRequest *request, const FpvOption *option);
/* A shell line that does the same work, and writes no files. The caller frees it. */
char *fpv_request_command_line(const FpvRequest *request);

/* For those who fill fields. What these return lasts as long as the request. */

void *fpv_request_keep(FpvRequest *request, void *memory);           /* takes what g_free is to free */
const char *fpv_request_path(FpvRequest *request, const char *path); /* with the base directory in front */
bool fpv_request_name_array(FpvRequest *request, FpvArrayName *name, const char *text, GError **error);
/* The folder of the files that a SPEC names. */
const char *fpv_request_array_folder(const FpvRequest *request, const char *spec);
void fpv_texts_append(const char *const **texts, const char *text); /* to a field of FPV_VALUE_TEXTS */
