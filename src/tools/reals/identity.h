/* Names for values, and proofs that a sum is identically zero.
 *
 * The residual of a Kahan step, a two-sum or a two-product is zero, but enclosures cannot show it, and
 * would triple their width with every term. So each computed value gets a name that its copies keep, and
 * the operands of recent sums and products are remembered by name. A result that may be zero is expanded
 * into those, and is zero if all terms cancel. A machine number is named by its bits as a double. */
#pragma once

#include "tools/reals/rows.h"
#include "tools/reals/value_numbers.h"

enum { FPV_RECORDS = 128 };
#define FPV_FIRST_NAME (UINT64_C(0x7ff8) << 48)

/* A value with no record may be named with this in place of FPV_FIRST_NAME, if it is a NaN or no less than
 * zero. No enclosure around zero can say that, and a name takes it wherever the value goes. */
#define FPV_FIRST_NOT_NEGATIVE (UINT64_C(0x7ff4) << 48)

static inline uint64_t fpv_name_as_not_negative(uint64_t new_name)
{
    return new_name ^ FPV_FIRST_NAME ^ FPV_FIRST_NOT_NEGATIVE;
}

static inline bool fpv_name_is_not_negative(uint64_t name)
{
    return name >> 50 == FPV_FIRST_NOT_NEGATIVE >> 50 || fpv_bits_double(name) >= 0;
}

typedef struct {
    _Alignas(64) uint64_t operands[3][FPV_WARP_SIZE];
    uint64_t first_name;
    FpvRealOp op;
} FpvRecord;

typedef struct {
    const FpvRowKernels *kernels;
    uint64_t *shared_serials; /* from which all threads draw, atomically */
    uint64_t serial, serials_end;
    uint64_t forgotten;             /* records of earlier serials are of earlier blocks */
    FpvRecord *records;             /* NULL where nothing is remembered */
    FpvValueNumbers *value_numbers; /* may be NULL; used in the fine tier only */
} FpvHistory;

void fpv_history_init(FpvHistory *history, uint64_t *shared_serials, bool remembers, bool numbers_values);
void fpv_history_clear(FpvHistory *history);
/* So that what can be proven in a block does not depend on which thread ran the one before. */
void fpv_history_forget(FpvHistory *history);

void fpv_history_draw(FpvHistory *history);

/* The name of lane 0's result in a new operation; those of the other lanes follow it. It is the bits of a
 * NaN, so that no machine number has it. */
static inline uint64_t fpv_history_next_name(FpvHistory *history)
{
    if (G_UNLIKELY(history->serial == history->serials_end))
        fpv_history_draw(history);
    return FPV_FIRST_NAME | history->serial++ * FPV_WARP_SIZE;
}

static inline FpvRecord *fpv_history_slot(const FpvHistory *history, uint64_t name)
{
    return &history->records[name / FPV_WARP_SIZE % FPV_RECORDS];
}

/* The record of what made a lane's value in this block, or NULL. The name has no sign. */
static inline const FpvRecord *fpv_history_maker(const FpvHistory *history, uint64_t name, unsigned lane)
{
    const FpvRecord *record = history->records ? fpv_history_slot(history, name) : NULL;
    return record && record->first_name && record->first_name + lane == name &&
                   (name & ~FPV_FIRST_NAME) / FPV_WARP_SIZE >= history->forgotten
               ? record
               : NULL;
}

/* A record for the caller to put the operands' names in, or NULL if none is to be kept. */
static inline FpvRecord *fpv_history_record(FpvHistory *history, uint64_t first_name, FpvRealOp op)
{
    if (!history->records || !fpv_real_op_is_sum_or_product(op))
        return NULL;
    FpvRecord *record = fpv_history_slot(history, first_name);
    record->first_name = first_name;
    record->op = op;
    return record;
}

/* Makes exact zeros of a record's results that are identically zero. Returns whether there were any. */
bool fpv_history_settle_zeros(const FpvHistory *history, const FpvTier *tier, FpvRow *out,
                              const FpvRecord *record, FpvLanes lanes);

/* Gives these lanes names that no other value has. */
void fpv_history_name(FpvHistory *history, FpvRow *row, FpvLanes lanes);

/* fpv_real_apply, naming the results and making exact zeros of those that are identically zero. */
void fpv_history_apply(FpvHistory *history, FpvTier *tier, FpvRow *out, FpvRealOp op, const FpvInput in[],
                       FpvLanes lanes);
/* fpv_real_compare, knowing the value numbers. */
FpvOrdering fpv_history_compare(const FpvHistory *history, FpvTier *tier, FpvInput a, FpvInput b,
                                FpvLanes lanes);
