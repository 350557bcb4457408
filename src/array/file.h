/* Arrays in files: see doc/formats.md. Errors name the file. */
#pragma once

#include "array/array.h"

/* The lines without values around the rows of a text file. They are left out, though they may stand for NaNs.
 */
typedef struct {
    bool is_in_doubt;                  /* it is text, and no shape was given */
    size_t empty_rows;                 /* of bare separators, at the end */
    size_t blanks_above, blanks_below; /* of a lone column */
    size_t last_line;                  /* with values */
} FpvTextMargins;

/* What the user said about a file, beyond its name. */
typedef struct {
    bool has_type; /* round to `type`; text is otherwise f64, and raw binary needs it */
    FpvType type;
    unsigned rank; /* 0: the file's own shape. Otherwise it must hold as many elements as `shape`. */
    size_t shape[FPV_MAX_RANK];
    bool is_default;         /* `type` is only for a file that has none of its own */
    char member[256];        /* of an .npz file */
    FpvTextMargins *margins; /* NULL, or where the reader of text puts them */
} FpvArrayHint;

/* Reads a user's FILE[:TYPE][:SHAPE] or FILE.npz:NAME[:TYPE][:SHAPE], and overwrites those parts of `hint`
 * that it gives. Returns the path, under `base_directory` if that is not NULL. The caller frees it. */
char *fpv_array_parse_name(FpvArrayHint *hint, const char *text, const char *base_directory, GError **error);

/* The same, kept for later. Everything is borrowed, and NULL where no file is named. */
typedef struct {
    const char *text, *path; /* as it was given, for messages; and where it is */
    FpvArrayHint hint;
} FpvArrayName;

/* Whether it ends in .npy or .npz. */
bool fpv_array_path_is_numpy(const char *path);

/* Reads .npy, .npz, raw binary or text, from a file or a pipe. `hint` may be NULL. */
FpvArray *fpv_array_load(const char *path, const FpvArrayHint *hint, GError **error);

/* The same for an array that is to be judged, which is never rounded, since that would hide its error. Its
 * type sets the ULP, so *warning is set where that is not the hint's, or is in doubt. */
FpvArray *fpv_array_load_result(char **warning, const char *path, const FpvArrayHint *hint, GError **error);

/* For two files whose rows must match. Fails if they would not, were their margins NaNs, and nothing settles
 * that they are none. */
bool fpv_text_margins_check(const FpvTextMargins margins[2], const char *const names[2], GError **error);

/* Whether a file of type `stored` holds the bits of `wanted`, and not numbers. That is how PyTorch and CUDA
 * programs get narrow floats into NumPy. */
bool fpv_file_holds_bits(FpvType stored, FpvType wanted);
/* What a file held, as `type`: its bits, or else as fpv_array_convert does. */
FpvArray *fpv_array_take_as(const FpvArray *stored, FpvType type, GError **error);

/* Writes .npy, atomically. A format that NumPy lacks is written as float32, which is exact. */
bool fpv_array_save(const FpvArray *array, const char *path, GError **error);
