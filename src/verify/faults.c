/* Turns what the checker saw, in the exact run and in the builds, into findings. */
#include "verify/stages.h"

static const FpvCause causes[] = {
    [FPV_FAULT_OUT_OF_BOUNDS] = FPV_CAUSE_OUT_OF_BOUNDS, [FPV_FAULT_RACE] = FPV_CAUSE_RACE,
    [FPV_FAULT_ALIASING] = FPV_CAUSE_ALIASING,           [FPV_FAULT_UNINITIALISED] = FPV_CAUSE_UNINITIALISED,
    [FPV_FAULT_WARP_MASK] = FPV_CAUSE_WARP_MASK,
};

static const char *const race_between_blocks_remedy =
    "Write to a second array or in another launch, make both atomic, or pass a flag with a release and an "
    "acquire, such as a __threadfence() before it is set and after it is seen.";

bool fpv_faults_have_kind(const GArray *faults, FpvFaultKind kind)
{
    for (unsigned i = 0; faults && i < faults->len; i++)
        if (g_array_index(faults, FpvFault, i).kind == kind)
            return true;
    return false;
}

static const GArray *exact_faults(const FpvVerification *verification)
{
    return verification->checker ? fpv_checker_faults(verification->checker) : NULL;
}

static bool has_exact_code(const FpvVerification *verification, const FpvBuildRun *run)
{
    return verification->checker &&
           g_strcmp0(run->binary->code_digest, verification->compilation->exact->code_digest) == 0;
}

bool fpv_run_has_faults(const FpvVerification *verification, const FpvBuildRun *run)
{
    return (has_exact_code(verification, run) && exact_faults(verification)->len) || run->faults->len;
}

bool fpv_verification_has_faults(const FpvVerification *verification)
{
    FPV_EACH(const FpvBuildRun, run, verification->runs)
        if (fpv_run_has_faults(verification, run))
            return true;
    return false;
}

bool fpv_verification_has_fault(const FpvVerification *verification, FpvFaultKind kind)
{
    FPV_EACH(const FpvBuildRun, run, verification->runs)
        if (fpv_faults_have_kind(run->faults, kind))
            return true;
    return fpv_faults_have_kind(exact_faults(verification), kind);
}

/* An optimiser merges accesses and moves them to other lines, so one in the same memory is alike too. */
static bool are_alike(const FpvFault *a, const FpvFault *b)
{
    return a->kind == b->kind && (fpv_same_place(a->access.place, b->access.place) ||
                                  (a->region && g_strcmp0(a->region, b->region) == 0));
}

bool fpv_faults_have_like(const GArray *faults, const FpvFault *fault)
{
    FPV_EACH_IN(const FpvFault, known, faults)
        if (are_alike(known, fault))
            return true;
    return false;
}

bool fpv_exact_run_has_fault_like(const FpvVerification *verification, const FpvBuildRun *run,
                                  const FpvFault *fault)
{
    return has_exact_code(verification, run) && fpv_faults_have_like(exact_faults(verification), fault);
}

/* The names of the builds that have a fault, or NULL if all do and `even_all` is false. */
static char *builds_with(const FpvVerification *verification, const FpvFault *fault, bool even_all)
{
    g_autoptr(GString) names = g_string_new(NULL);
    unsigned count = 0;
    FPV_EACH(const FpvBuildRun, run, verification->runs)
        if (fpv_faults_have_like(run->faults, fault) ||
            fpv_exact_run_has_fault_like(verification, run, fault))
            g_string_append_printf(names, "%s%s", count++ ? ", " : "", run->name);
    return even_all || count < verification->runs->len ? g_strdup(names->str) : NULL;
}

void fpv_finding_take_thread(FpvFinding *finding, const FpvFault *fault)
{
    finding->instance.has_thread = true;
    for (int axis = 0; axis < 3; axis++) {
        finding->instance.block[axis] = fault->access.block[axis];
        finding->instance.thread[axis] = fault->access.thread[axis];
    }
}

FpvFinding *fpv_report_fault(FpvVerification *verification, const FpvFault *fault)
{
    FpvFinding *finding = fpv_result_add_finding(verification->result, causes[fault->kind]);
    fpv_verification_locate(&finding->file, &finding->line, &finding->source, verification,
                            fault->access.place);
    if (fault->kind == FPV_FAULT_RACE || fault->kind == FPV_FAULT_ALIASING) {
        fpv_verification_locate(&finding->other_file, &finding->other_line, &finding->other_source,
                                verification, fault->other.place);
        if (g_strcmp0(finding->file, finding->other_file) == 0)
            g_clear_pointer(&finding->other_file, g_free);
    }
    finding->allowed = fpv_fault_is_allowed(verification, fault->kind);
    finding->message = fpv_mention_parameter(fpv_fault_describe(fault), verification,
                                             fault->is_buffer ? fault->region : NULL);
    const bool is_between_blocks =
        fault->kind == FPV_FAULT_RACE &&
        memcmp(fault->access.block, fault->other.block, sizeof fault->other.block) != 0;
    finding->remedy = g_strdup(
        fault->is_freed ? "Free it after its last use, and take a pointer anew once its memory has moved."
        : fault->kind == FPV_FAULT_OUT_OF_BOUNDS && !fault->region && fault->space != FPV_SPACE_SHARED
            ? "See that the pointer is to device memory, and not null or the host's. If it is, test the "
              "index."
        : fault->may_outlive_block
            ? "End with a barrier of the cluster, so that no block exits while others use its memory."
        : fault->missing
            ? "Add that wait or fence between the two, and a barrier if they are in different threads."
        : is_between_blocks && fault->space == FPV_SPACE_SHARED
            ? "Put a barrier of the cluster or an mbarrier between the two."
        : is_between_blocks ? race_between_blocks_remedy
                            : fpv_causes[finding->cause].remedy);
    fpv_finding_take_thread(finding, fault);
    return finding;
}

static bool is_reported_earlier(const FpvVerification *verification, const FpvBuildRun *run,
                                const FpvFault *fault)
{
    for (unsigned i = 0; verification->runs->pdata[i] != run; i++)
        if (fpv_faults_have_like(((const FpvBuildRun *)verification->runs->pdata[i])->faults, fault))
            return true;
    return fpv_faults_have_like(exact_faults(verification), fault);
}

/* The exact run does not judge masks, and has no read-only loads but those of __ldg, so where all builds
 * have such a fault it is simply the kernel's. */
static void report_build_fault(FpvVerification *verification, const FpvFault *fault)
{
    const bool is_of_paths = fault->kind != FPV_FAULT_WARP_MASK && fault->kind != FPV_FAULT_ALIASING;
    FpvFinding *finding = fpv_report_fault(verification, fault);
    finding->build = builds_with(verification, fault, is_of_paths);
    if (is_of_paths) {
        g_autofree char *seen = finding->message;
        finding->message =
            g_strconcat(seen, "; the exact run does not, so rounding or this build's code leads there", NULL);
    }
}

static int compare_causes(const void *left, const void *right)
{
    return (int)(*(const FpvFinding *const *)left)->cause - (int)(*(const FpvFinding *const *)right)->cause;
}

size_t fpv_verification_undecided(const FpvVerification *verification)
{
    size_t undecided = 0;
    FPV_EACH(const FpvExact, exact, verification->exact)
        undecided += exact ? fpv_exact_count_state(exact, FPV_EXACT_UNDECIDED) : 0;
    return undecided;
}

bool fpv_fault_is_allowed(const FpvVerification *verification, FpvFaultKind kind)
{
    return kind == FPV_FAULT_RACE && verification->options->truth.follows_races;
}

bool fpv_fault_leaves_undecided(const FpvFinding *finding)
{
    return !finding->build && finding->cause != FPV_CAUSE_ALIASING &&
           !(finding->cause == FPV_CAUSE_RACE && finding->allowed);
}

void fpv_report_faults(FpvVerification *verification)
{
    const size_t undecided = fpv_verification_undecided(verification);

    GPtrArray *findings = verification->result->findings;
    const unsigned first = findings->len;
    FPV_EACH_IN(const FpvFault, fault, exact_faults(verification)) {
        char *builds = builds_with(verification, fault, false);
        fpv_report_fault(verification, fault)->build = builds;
    }
    FPV_EACH(const FpvBuildRun, run, verification->runs)
        FPV_EACH_IN(const FpvFault, fault, run->faults)
            if (!is_reported_earlier(verification, run, fault))
                report_build_fault(verification, fault);

    /* What depends on a fault of the exact run is undecided, but with several it does not say on which. */
    for (unsigned i = first; i < findings->len; i++) {
        FpvFinding *finding = findings->pdata[i];
        finding->has_affected =
            fpv_fault_leaves_undecided(finding) && (findings->len - first == 1 || undecided == 0);
        finding->affected = finding->has_affected ? undecided : 0;
    }
    fpv_report_unwritten(verification);
    g_ptr_array_sort(findings, compare_causes); /* stable */
}
