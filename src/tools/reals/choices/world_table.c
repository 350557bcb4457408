#include "tools/reals/choices/world_table.h"

#include "tools/reals/operation.h"

enum { MAX_LISTED_BYTES = 1 << 22 };

/* Only the ball is kept, so that blocks of either tier can read it. */
typedef struct {
    uint64_t bits, name;
    FpvBall ball;
    FpvType type; /* FPV_TYPE_COUNT if it is plain */
    bool is_known;
} World;

typedef struct {
    const uint8_t *start;
    unsigned size;
    uint64_t launch_number;
    FpvQuestions questions;
    World worlds[];
} Entry;

struct FpvWorldTable {
    GMutex lock;
    GHashTable *entries; /* by each of its bytes, a reference to an Entry */
};

FpvWorldTable *fpv_world_table_new(void)
{
    FpvWorldTable *table = g_new(FpvWorldTable, 1);
    g_mutex_init(&table->lock);
    table->entries = g_hash_table_new_full(NULL, NULL, NULL, g_rc_box_release);
    return table;
}

void fpv_world_table_free(FpvWorldTable *table)
{
    g_hash_table_unref(table->entries);
    g_mutex_clear(&table->lock);
    g_free(table);
}

bool fpv_bytes_are_listed(const FpvBytes *bytes, unsigned size)
{
    for (unsigned byte = 0; byte < size; byte++) {
        if (bytes->marks[byte] != FPV_MARK_LISTED)
            return false;
    }
    return true;
}

static World world_of(const FpvWorld *one, unsigned lane)
{
    if (!(one->whole >> lane & 1))
        return (World){ one->bits[lane], .type = FPV_TYPE_COUNT, .is_known = one->known >> lane & 1 };
    return (World){ one->bits[lane], one->row->name[lane], fpv_row_ball(one->row, lane), one->type, true };
}

bool fpv_world_table_add(FpvWorldTable *table, const uint8_t *bytes, unsigned size, const FpvWorlds *worlds,
                         unsigned lane, uint64_t launch_number)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&table->lock);
    if (g_hash_table_size(table->entries) >= MAX_LISTED_BYTES)
        return false;
    const size_t count = (size_t)1 << worlds->questions[lane].count;
    Entry *entry = g_rc_box_alloc(sizeof(Entry) + count * sizeof(World));
    *entry = (Entry){ bytes, size, launch_number, worlds->questions[lane] };
    for (size_t index = 0; index < count; index++)
        entry->worlds[index] = world_of(&worlds->at[index], lane);
    for (unsigned byte = 0; byte < size; byte++)
        g_hash_table_insert(table->entries, (void *)(bytes + byte), g_rc_box_acquire(entry));
    g_rc_box_release(entry);
    return true;
}

static const Entry *entry_at(const FpvWorldTable *table, const uint8_t *bytes, unsigned size)
{
    const Entry *entry = g_hash_table_lookup(table->entries, bytes);
    for (unsigned byte = 1; entry && byte < size; byte++) {
        if (g_hash_table_lookup(table->entries, bytes + byte) != entry)
            return NULL;
    }
    return entry;
}

/* Plain bits may be read in part, as the fields of a packed word are. */
static World part_of(const Entry *entry, unsigned index, const uint8_t *bytes, unsigned size)
{
    World part = entry->worlds[index];
    part.bits = fpv_low_bits(part.bits >> 8 * (bytes - entry->start), 8 * size);
    part.is_known &= size == entry->size || part.type == FPV_TYPE_COUNT;
    return part;
}

void fpv_world_table_find(FpvWorldTable *table, FpvWorlds *worlds, unsigned lane, const uint8_t *bytes,
                          unsigned size)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&table->lock);
    const Entry *entry = entry_at(table, bytes, size);
    if (!entry)
        return;
    worlds->questions[lane] = entry->questions;
    for (unsigned index = 0; index < 1U << entry->questions.count; index++) {
        const World part = part_of(entry, index, bytes, size);
        FpvWorld *one = &worlds->at[index];
        const bool is_whole = part.type != FPV_TYPE_COUNT;
        if (!part.is_known || (is_whole && one->whole && one->type != part.type))
            continue;
        one->bits[lane] = part.bits;
        one->known |= fpv_lane_bit(lane);
        if (!is_whole)
            continue;
        fpv_row_put_ball(worlds->worker->tier, fpv_world_row(worlds->worker, one), lane, part.ball);
        one->row->name[lane] = part.name;
        one->type = part.type;
        one->whole |= fpv_lane_bit(lane);
    }
}

static gboolean is_in_range(void *byte, G_GNUC_UNUSED void *entry, void *range)
{
    const uintptr_t *ends = range;
    return (uintptr_t)byte >= ends[0] && (uintptr_t)byte < ends[1];
}

static gboolean is_of_launch(G_GNUC_UNUSED void *byte, void *entry, void *launch_number)
{
    return ((const Entry *)entry)->launch_number == *(const uint64_t *)launch_number;
}

void fpv_world_table_drop_range(FpvWorldTable *table, const uint8_t *bytes, size_t size)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&table->lock);
    g_hash_table_foreach_remove(table->entries, is_in_range,
                                (uintptr_t[]){ (uintptr_t)bytes, (uintptr_t)bytes + size });
}

void fpv_world_table_drop_launch(FpvWorldTable *table, uint64_t launch_number)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&table->lock);
    g_hash_table_foreach_remove(table->entries, is_of_launch, &launch_number);
}

static bool settle_world(FpvExact *answers, unsigned index, World part)
{
    const FpvType type = fpv_real_type(answers->type);
    if (!part.is_known || (part.type != FPV_TYPE_COUNT && part.type != type))
        return false;
    if (answers->integers) {
        fpv_exact_set_integer(answers, index, part.bits);
        return true;
    }
    const FpvBall ball = part.type == type ? part.ball : fpv_bits_ball(type, part.bits);
    return !isnan(ball.hi) && fpv_exact_set_enclosure(answers, index, ball.hi, ball.lo, ball.radius);
}

bool fpv_world_table_settle(FpvWorldTable *table, FpvExact *exact, size_t index, const FpvBytes *element,
                            const uint8_t *bytes)
{
    const unsigned size = (unsigned)fpv_types[exact->type].size_bytes;
    if (!fpv_bytes_are_listed(element, size))
        return false;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&table->lock);
    const Entry *entry = entry_at(table, bytes, size);
    for (unsigned place = 0; entry && place < entry->questions.count; place++) {
        if (!(entry->questions.names[place] & FPV_QUESTION_OF_TIE))
            return false;
    }
    g_autoptr(FpvExact) answers =
        entry ? fpv_exact_new(exact->type, 1U << entry->questions.count, NULL) : NULL;
    if (!answers)
        return false;
    for (unsigned answer = 0; answer < answers->count; answer++) {
        if (!settle_world(answers, answer, part_of(entry, answer, bytes, size)))
            return false;
    }
    fpv_exact_set_either(exact, index, g_steal_pointer(&answers));
    return true;
}
