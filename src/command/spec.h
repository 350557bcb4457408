/* A kernel's argument or a symbol's value, as it is asked for: the SPEC of doc/formats.md. No file has been
 * read for it yet, and nothing generated. */
#pragma once

#include "array/file.h"
#include "command/map_spec.h"
#include "command/texture_spec.h"
#include "job/job.h"

static inline const char *fpv_spec_type_names(void)
{
    return fpv_type_names(FPV_LIST_INTEGERS | FPV_LIST_CUDA_ONLY, " ", " ");
}

typedef enum {
    FPV_SPEC_SCALAR,
    FPV_SPEC_NULL,    /* or any other bare address */
    FPV_SPEC_POINTER, /* into an earlier buffer */
    FPV_SPEC_STRUCT,
    FPV_SPEC_VIEW, /* of its one member, a buffer or a pointer */
    FPV_SPEC_ZEROS,
    FPV_SPEC_GENERATED,
    FPV_SPEC_FILE,
    FPV_SPEC_ARRAY, /* in memory */
    FPV_SPEC_FREED,
} FpvSpecKind;

/* What --buffer adds, as in FpvBuffer. */
typedef struct {
    uint64_t address, unset_bytes;
    char *judged; /* a path */
    char *variable;
    bool is_constant;
} FpvPlacement;

/* It owns all that it points to. */
typedef struct {
    FpvSpecKind kind;
    char *name;         /* may be NULL */
    char *label;        /* what its errors start with, as "--arg in:a.npy"; may be NULL */
    FpvRole role;       /* of a buffer */
    FpvArrayHint form;  /* the type of a scalar, or the type and shape of a buffer */
    uint64_t value;     /* a scalar's bits, an address, or a pointer's offset in elements */
    char *source;       /* a pointer's buffer, a distribution or a path */
    bool may_be_a_typo; /* of a file: it is named like some other kind of SPEC */
    FpvArray *array;
    FpvViewKind view;
    FpvTextureSpec texture;
    FpvMapSpec map;
    FpvPlacement placement;
    GPtrArray *members; /* FpvSpec */
} FpvSpec;

FpvSpec *fpv_spec_new(FpvSpecKind kind, const char *name);
void fpv_spec_free(FpvSpec *spec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvSpec, fpv_spec_free)
GPtrArray *fpv_spec_list_new(void);

/* [NAME=]SPEC for --arg, NAME=SPEC for --symbol, and NAME=SPEC[,WORD]... for --buffer. Paths are relative to
 * `folder`, unless that is NULL. */
FpvSpec *fpv_spec_parse_argument(const char *text, const char *folder, GError **error);
FpvSpec *fpv_spec_parse_symbol(const char *text, const char *folder, GError **error);
FpvSpec *fpv_spec_parse_buffer(const char *text, const char *folder, GError **error);
/* An option with the start of its value, to put before an error. The caller frees it. */
char *fpv_spec_label(const char *option, const char *text);

/* X[,Y[,Z]], the value of `option`. */
bool fpv_dimensions_parse(unsigned dimensions[3], const char *option, const char *text, GError **error);

/* These read or generate the buffers, each from a seed that comes from `seed` and its position. An argument
 * goes to the latest launch. A symbol is an input buffer, a scalar, or a struct of scalars. After a failure,
 * discard the job. */
bool fpv_job_pass_spec(FpvJob *job, const FpvSpec *spec, uint64_t seed, unsigned threads, GError **error);
bool fpv_job_set_symbol(FpvJob *job, const FpvSpec *spec, uint64_t seed, unsigned threads, GError **error);
bool fpv_job_add_spec(FpvJob *job, const FpvSpec *spec, uint64_t seed, unsigned threads,
                      GError **error); /* --buffer */
