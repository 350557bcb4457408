/* Finds a unit's tag in its fatbin, whose layout NVIDIA does not document. The runtime reads it in memory,
 * and src/host in files. */
#pragma once

#include "runtime/protocol.h"

#include <string.h>

enum { FPV_FATBIN_HEADER_BYTES = 16 };

typedef struct {
    const char *text; /* with no NUL */
    size_t length;    /* 0 if fpverify did not build it */
} FpvFatbinTag;

static inline uint64_t fpv_fatbin_field(const unsigned char *place, size_t size_bytes)
{
    uint64_t value = 0;
    memcpy(&value, place, size_bytes);
    return value;
}

/* With its header. 0 if no whole fatbin starts here. */
static inline size_t fpv_fatbin_size(const unsigned char *fatbin, size_t room_bytes)
{
    if (room_bytes < FPV_FATBIN_HEADER_BYTES || fpv_fatbin_field(fatbin, 4) != 0xba55ed50)
        return 0;
    const uint64_t size_bytes = fpv_fatbin_field(fatbin + 8, 8);
    return size_bytes <= room_bytes - FPV_FATBIN_HEADER_BYTES ? size_bytes + FPV_FATBIN_HEADER_BYTES : 0;
}

/* Each entry has it, so the first will do. */
static inline FpvFatbinTag fpv_fatbin_tag(const unsigned char *fatbin, size_t room_bytes)
{
    enum { OFFSET_AT = 32, LENGTH_AT = 36, PREFIX_LENGTH = sizeof FPV_TAG_PREFIX - 1 };
    const size_t size_bytes = fpv_fatbin_size(fatbin, room_bytes);
    if (size_bytes < FPV_FATBIN_HEADER_BYTES + LENGTH_AT + 4)
        return (FpvFatbinTag){ 0 };
    const unsigned char *entry = fatbin + FPV_FATBIN_HEADER_BYTES;
    const uint64_t offset = fpv_fatbin_field(entry + OFFSET_AT, 4),
                   length = fpv_fatbin_field(entry + LENGTH_AT, 4);
    if (length < PREFIX_LENGTH || FPV_FATBIN_HEADER_BYTES + offset + length > size_bytes ||
        memcmp(entry + offset, FPV_TAG_PREFIX, PREFIX_LENGTH) != 0)
        return (FpvFatbinTag){ 0 };
    return (FpvFatbinTag){ (const char *)entry + offset, strnlen((const char *)entry + offset, length) };
}
