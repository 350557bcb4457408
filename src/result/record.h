/* Structs described by tables. One table says how a struct is made, freed, written to JSON and read back,
 * so that a new field is one row. Results, baselines and histories are all stored this way. */
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <stddef.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

typedef enum {
    FPV_MEMBER_TEXT,    /* char *, owned */
    FPV_MEMBER_FLAG,    /* bool */
    FPV_MEMBER_COUNT,   /* uint64_t */
    FPV_MEMBER_COUNTS,  /* uint64_t[n] */
    FPV_MEMBER_REAL,    /* double */
    FPV_MEMBER_CHOICE,  /* an enum, stored as its name */
    FPV_MEMBER_STRINGS, /* GPtrArray of strings */
    FPV_MEMBER_RECORD,  /* a struct; with no key, its fields go among its parent's */
    FPV_MEMBER_LIST,    /* GPtrArray of structs from fpv_record_new */
    FPV_MEMBER_CUSTOM,  /* plain data with a layout of its own */
} FpvMemberKind;

typedef enum {
    FPV_IF_SET,   /* left out while it is zero or empty */
    FPV_ALWAYS,   /* always written, though it may be missing on reading */
    FPV_REQUIRED, /* always written, and must be there */
    FPV_OPTIONAL, /* a double that starts as NaN, and is left out while it is */
    FPV_GUARDED,  /* present when the bool at guard_offset says so */
} FpvPresence;

typedef struct FpvSchema FpvSchema;

typedef struct {
    const char *key;
    FpvMemberKind kind;
    size_t offset, size;
    FpvPresence presence;
    size_t guard_offset;
    /* May be NULL. Where it is false of the fields above this one, the field is left out and not required. */
    bool (*applies)(const void *record);
    const FpvSchema *schema;  /* RECORD, LIST */
    const char *const *names; /* CHOICE: NULL-terminated */
    /* CUSTOM. They get the whole struct. `write` returns NULL to leave the field out; `read` may be NULL.
     * The message of its error follows the field's path: ": expected a list". With FPV_ALWAYS, a missing
     * value is read as NULL, so that it can have a default. */
    json_t *(*write)(const void *record);
    bool (*read)(void *record, json_t *value, GError **error);
} FpvMember;

struct FpvSchema {
    size_t size;
    const FpvMember *fields;
    size_t field_count;
};

/* Rows of a table, for the struct that FPV_RECORD_TYPE names where they stand. */
#define ALWAYS .presence = FPV_ALWAYS
#define REQUIRED .presence = FPV_REQUIRED
#define OPTIONAL .presence = FPV_OPTIONAL
#define FPV_MEMBER_AS(json_key, field_kind, member, ...)                                                     \
    {                                                                                                        \
        .key = json_key, .kind = FPV_MEMBER_##field_kind, .offset = offsetof(FPV_RECORD_TYPE, member),       \
        .size = sizeof(((FPV_RECORD_TYPE *)NULL)->member), __VA_ARGS__                                       \
    }
#define FPV_MEMBER(field_kind, member, ...) FPV_MEMBER_AS(#member, field_kind, member, __VA_ARGS__)
#define FPV_MEMBER_CODED(json_key, writer, reader)                                                           \
    {                                                                                                        \
        .key = json_key, .kind = FPV_MEMBER_CUSTOM, .write = writer, .read = reader                          \
    }
#define FPV_GUARD(member) .presence = FPV_GUARDED, .guard_offset = offsetof(FPV_RECORD_TYPE, member)
#define FPV_SCHEMA(table)                                                                                    \
    {                                                                                                        \
        sizeof(FPV_RECORD_TYPE), table, G_N_ELEMENTS(table)                                                  \
    }

/* Zeros, but for empty lists and optional doubles. A record remembers its schema, so one function frees
 * any of them; it accepts NULL. */
void *fpv_record_new(const FpvSchema *schema);
void fpv_record_free(void *record);
void *fpv_record_append(GPtrArray *list, const FpvSchema *schema);

json_t *fpv_record_to_json(const FpvSchema *schema, const void *record);

/* Unknown keys are ignored, so that a format can grow. An error's message starts with the path to the bad
 * value, as ".runs[0].build: expected text"; the record can then still be freed. */
bool fpv_record_from_json(void *record, const FpvSchema *schema, json_t *object, GError **error);

/* Whatever is not UTF-8 is replaced. */
json_t *fpv_json_text(const char *text);
/* JSON has no infinity or NaN, so they are the strings "inf", "-inf" and "nan". */
json_t *fpv_json_real(double value);
bool fpv_json_read_real(double *value, json_t *json, GError **error);
bool fpv_json_expected(GError **error, const char *what);
