/* A record as a stored JSON document: {"format": 1, "kind": ..., its fields}. */
#pragma once

#include "result/record.h"

#define FPV_FORMAT 1
#define FPV_MAX_JSON_DEPTH 64

typedef struct {
    const char *name; /* "result", "baseline" */
    const FpvSchema *schema;
    bool one_line; /* for files that hold a document a line */
} FpvDocumentKind;

/* Laid out to diff well, with the shortest digits that read back the same. The caller frees it. */
char *fpv_document_text(const FpvDocumentKind *kind, const void *record);
bool fpv_document_save(const FpvDocumentKind *kind, const void *record, const char *path, GError **error);

/* Return a record for fpv_record_free. `text` is line `first_line` on of the file `path`. */
void *fpv_document_parse(const FpvDocumentKind *kind, const char *text, const char *path, size_t first_line,
                         GError **error);
void *fpv_document_load(const FpvDocumentKind *kind, const char *path, GError **error);

/* Whether a file starts with a document that says it is of this kind. */
bool fpv_document_is(const FpvDocumentKind *kind, const char *path);
