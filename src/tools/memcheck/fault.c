/* The list of faults: one for each kind and line. */
#include "tools/memcheck/flights.h"
#include "tools/memcheck/heap.h"

static void clear_fault(void *fault)
{
    g_free(((FpvFault *)fault)->region);
}

GArray *fpv_faults_new(void)
{
    GArray *faults = g_array_new(FALSE, FALSE, sizeof(FpvFault));
    g_array_set_clear_func(faults, clear_fault);
    return faults;
}

void fpv_faults_add(GArray *faults, const FpvFault *fault)
{
    FpvFault copy = *fault;
    copy.region = g_strdup(fault->region);
    g_array_append_val(faults, copy);
}

static FpvFaultAccess describe_access(const FpvWarp *warp, FpvStamp stamp, bool is_current)
{
    const FpvMachine *machine = warp->block->machine;
    const FpvChecker *checker = fpv_block_check(warp->block)->checker;
    const FpvStep *step = &warp->block->code->steps[stamp.step];
    FpvFaultAccess access = {
        .place =
            is_current ? fpv_warp_place(warp, step, stamp.thread % FPV_WARP_SIZE) : step->instruction->place,
        .kernel = machine->kernel,
        .writes = fpv_touch_writes(stamp.touch),
        .atomic = step->instruction->opcode == FPV_OP_ATOM,
        .frees = step->instruction->opcode == FPV_OP_FREE,
        .uses_mbarrier = step->instruction->opcode == FPV_OP_MBARRIER && stamp.touch != FPV_TOUCH_WRITE,
        .pending = stamp.time == FPV_TIME_PENDING,
        .read_only = step->instruction->modifiers & FPV_MOD_READ_ONLY,
        .means = step->instruction->modifiers & FPV_MOD_IN_PRODUCT_GROUP ? "a wgmma"
                 : step->instruction->modifiers & FPV_MOD_IN_FLIGHT      ? "an asynchronous copy"
                                                                         : NULL,
    };
    fpv_split_index(access.block,
                    g_array_index(checker->block_numbers, uint64_t, stamp.block - checker->launch_serial),
                    machine->grid);
    fpv_split_index(access.thread, stamp.thread, machine->block);
    return access;
}

static void mark_racy(FpvChecker *checker, const FpvRegion *region, int64_t offset)
{
    const FpvRegionCheck *cells = fpv_region_check(region);
    if (!cells->facts->racy) {
        cells->facts->racy = g_malloc0(region->size_bytes + 1);
        g_ptr_array_add(checker->racy, cells->facts);
    }
    memset(cells->facts->racy + offset, 1, (size_t)1 << cells->shift);
}

void fpv_checker_follow_races(FpvChecker *checker)
{
    checker->follows_races = true;
}

/* An unset local may be excused later, and must not hide another fault of its line. */
static bool is_unset_local(const FpvFault *fault)
{
    return fault->kind == FPV_FAULT_UNINITIALISED && fault->space == FPV_SPACE_LOCAL;
}

static bool is_listed(const GArray *faults, const FpvFault *fault)
{
    FPV_EACH_IN(const FpvFault, known, faults)
        if (known->kind == fault->kind && is_unset_local(known) == is_unset_local(fault) &&
            fpv_same_place(known->access.place, fault->access.place) &&
            fpv_same_place(known->other.place, fault->other.place))
            return true;
    return false;
}

/* A hopeful attempt ends at its first fault, and only the search lists them. */
static bool is_searching(const FpvWarp *warp)
{
    FpvChecker *checker = fpv_block_check(warp->block)->checker;
    if (checker->phase == FPV_PHASE_HOPEFUL) {
        __atomic_store_n(&checker->next_phase, FPV_PHASE_SEARCHING, __ATOMIC_RELAXED);
        fpv_machine_retry(warp->block->machine);
    }
    return checker->phase == FPV_PHASE_SEARCHING;
}

static void list(const FpvWarp *warp, FpvFault fault, FpvStamp access, const FpvRegion *region)
{
    FpvChecker *checker = fpv_block_check(warp->block)->checker;
    const FpvStep *step = &warp->block->code->steps[access.step];
    fault.access_bytes = step->access_bytes;
    fault.space = region ? region->space : step->instruction->space;
    if (is_listed(checker->new_faults, &fault))
        return;
    if (region) {
        const FpvBuffer *buffer = fpv_region_buffer(warp->block->machine, region);
        fault.is_buffer = buffer && !buffer->variable;
        fault.is_freed = buffer && buffer->is_freed;
        fault.region = g_strdup(region->name);
        fault.region_bytes = region->size_bytes / (region->space == FPV_SPACE_LOCAL ? FPV_WARP_SIZE : 1);
        if (fpv_is_heap(region))
            fpv_locate_in_heap(&fault, warp->block->machine);
    }
    g_array_append_val(checker->new_faults, fault);
}

/* `fault` has its kind and its offset. */
static void report(FpvWarp *warp, FpvFault fault, FpvStamp access, const FpvStamp *other,
                   const FpvRegion *region)
{
    if (!is_searching(warp))
        return;
    FpvChecker *checker = fpv_block_check(warp->block)->checker;
    fault.access = describe_access(warp, access, true);
    if (other) {
        if (fault.kind == FPV_FAULT_RACE && !checker->follows_races)
            mark_racy(checker, region, fault.offset_bytes);
        if (fpv_is_in_flight(*other))
            fault.missing = fpv_missing_wait(warp->block->code->steps[other->step].instruction);
        fault.other = describe_access(warp, *other, false);
        /* The write comes first: of two, the plain one, and else the later. */
        if (other->touch > access.touch && (access.touch != FPV_TOUCH_WRITE)) {
            const FpvFaultAccess later = fault.access;
            fault.access = fault.other;
            fault.other = later;
        }
    }
    list(warp, fault, access, region);
}

void fpv_memcheck_report(FpvWarp *warp, FpvFaultKind kind, FpvStamp access, const FpvStamp *other,
                         const FpvRegion *region, int64_t offset)
{
    report(warp, (FpvFault){ kind, .offset_bytes = offset }, access, other, region);
}

void fpv_memcheck_report_missing(FpvWarp *warp, FpvStamp access, FpvStamp other, const FpvRegion *region,
                                 int64_t offset, const char *missing)
{
    report(warp, (FpvFault){ FPV_FAULT_RACE, .missing = missing, .offset_bytes = offset }, access, &other,
           region);
}

void fpv_memcheck_report_visit(const FpvVisit *visit)
{
    if (!is_searching(visit->warp))
        return;
    FpvFault fault = { FPV_FAULT_RACE, describe_access(visit->warp, visit->stamp, false),
                       .may_outlive_block = true, .offset_bytes = (int64_t)visit->offset };
    fault.other = fault.access;
    memcpy(fault.other.block, fpv_region_check(visit->region)->owner->coordinates, sizeof fault.other.block);
    list(visit->warp, fault, visit->stamp, visit->region);
}

/* A read that came before the write it races with is that race, and no fault of its own. */
static bool is_part_of_race(const GArray *faults, const FpvFault *unset)
{
    FPV_EACH_IN(const FpvFault, race, faults)
        if (race->kind == FPV_FAULT_RACE && fpv_same_place(race->other.place, unset->access.place) &&
            g_strcmp0(race->region, unset->region) == 0)
            return true;
    return false;
}

static int compare_kinds(const void *left, const void *right)
{
    return (int)((const FpvFault *)left)->kind - (int)((const FpvFault *)right)->kind;
}

void fpv_faults_settle(FpvChecker *checker)
{
    FPV_EACH_IN(const FpvFault, fault, checker->new_faults)
        if (!is_listed(checker->faults, fault))
            fpv_faults_add(checker->faults, fault);
    for (unsigned index = checker->faults->len; index-- > 0;) {
        const FpvFault *fault = &g_array_index(checker->faults, FpvFault, index);
        if (fault->kind == FPV_FAULT_UNINITIALISED && is_part_of_race(checker->faults, fault))
            g_array_remove_index(checker->faults, index);
    }
    g_array_sort(checker->faults, compare_kinds); /* stable */
}

void fpv_checker_excuse_unset_reads(FpvChecker *checker, FpvOutcome *outcome, bool in_shared_too)
{
    for (unsigned index = 0; index < checker->faults->len;) {
        const FpvFault *fault = &g_array_index(checker->faults, FpvFault, index);
        if (fault->kind != FPV_FAULT_UNINITIALISED || fault->access.uses_mbarrier ||
            (fault->space == FPV_SPACE_SHARED && !in_shared_too)) {
            index++;
            continue;
        }
        if (fault->space == FPV_SPACE_SHARED) {
            g_autofree char *instance = fpv_fault_describe(fault);
            g_autofree char *text = g_strconcat(instance, "; no output depends on it", NULL);
            fpv_remarks_add(outcome->warnings, fault->access.place, text, FPV_TOPIC_OTHER);
        }
        g_array_remove_index(checker->faults, index);
    }
}
