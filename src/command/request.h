/* A command line, read and checked. The program, suites and the library all ask for work through it. */
#pragma once

#include "array/exact.h"
#include "base/ledger.h"
#include "command/option.h"
#include "launch/job.h"

/* An option as it was given. */
typedef struct {
    FpvOptionId option;
    char *value;       /* NULL for a flag */
    char *path;        /* the value of a path option, with the base directory in front */
    char *args_folder; /* of the --args file that gave it, or NULL */
    /* For FPV_OPTION_ARG, a buffer in memory in place of a SPEC. `value` is then its name, or NULL. */
    FpvArray *buffer;
    FpvRole role;
} FpvSetting;

typedef struct {
    char *base_directory;  /* of relative paths; NULL for the working directory */
    GArray *settings;      /* FpvSetting, in order */
    GPtrArray *operands;   /* strings; once finished, without the command's own words */
    FpvLedger *ledger;     /* of its files, from the first --args on */
    bool skips_args_files; /* for a look at the words alone, which opens nothing */

    /* For `compare`, in place of its two files: `computed`, and one of the other two. */
    FpvArray *computed, *reference;
    FpvExact *exact;

    /* Set by fpv_request_finish. */
    FpvCommand command; /* of `explain stencil`, stencil; FPV_COMMAND_COUNT for a bare --help */
    bool explain;
} FpvRequest;

FpvRequest *fpv_request_new(const char *base_directory);
void fpv_request_free(FpvRequest *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvRequest, fpv_request_free)

/* Reads NULL-terminated words, without the program's name, after any read before. Of an option that takes
 * one value, the last counts, but of a limit the strictest. After a mistake the other words are still read,
 * for the sake of fpv_request_withdraw_reports. */
bool fpv_request_add_words(FpvRequest *request, const char *const *words, GError **error);
/* The same for text that is quoted as in a shell, and may be empty. */
bool fpv_request_add_line(FpvRequest *request, const char *line, GError **error);
/* The next kernel argument. Takes a reference of its own. */
void fpv_request_add_buffer(FpvRequest *request, const char *name, FpvRole role, FpvArray *buffer);

/* Finds the command, or else the likeliest, and checks that the options and operands suit it. Call it once,
 * last. */
bool fpv_request_finish(FpvRequest *request, GError **error);

/* All of the above for one list of words. */
FpvRequest *fpv_request_parse(const char *const *words, const char *base_directory, GError **error);

static inline FpvCommands fpv_request_commands(const FpvRequest *request)
{
    return 1U << request->command | (unsigned)request->explain << FPV_COMMAND_EXPLAIN;
}

static inline const FpvSetting *fpv_request_setting(const FpvRequest *request, unsigned index)
{
    return &g_array_index(request->settings, FpvSetting, index);
}

bool fpv_request_has(const FpvRequest *request, FpvOptionId option);
/* The last value given, or else NULL or `otherwise`. Paths have the base directory in front. */
const char *fpv_request_text(const FpvRequest *request, FpvOptionId option);
uint64_t fpv_request_whole(const FpvRequest *request, FpvOptionId option, uint64_t otherwise);
/* The least value given, or NaN. */
double fpv_request_limit(const FpvRequest *request, FpvOptionId option);
/* Whether a choice was made, in any letter case. */
bool fpv_request_chose(const FpvRequest *request, FpvOptionId option, const char *choice);
/* Every value given, then NULL. The caller frees the array with g_free, but not its strings. */
const char **fpv_request_list(const FpvRequest *request, FpvOptionId option);

/* A path with the base directory in front. The caller frees it. */
char *fpv_request_path(const FpvRequest *request, const char *path);

/* A shell line that does the same work, and writes no files. The caller frees it. */
char *fpv_request_command_line(const FpvRequest *request);
