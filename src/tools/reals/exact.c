/* Passes at rising precision, until every element is proven or no more can be. */
#include "real/interval.h"
#include "tools/reals/pass.h"

enum { FIRST_PRECISION = 256, MIN_PRECISION = 64, MIN_EDGES = 1 << 20 };

void fpv_exact_run_free(FpvExactRun *run)
{
    if (!run)
        return;
    g_clear_pointer(&run->buffers, g_ptr_array_unref);
    g_clear_pointer(&run->checker, fpv_checker_free);
    g_clear_pointer(&run->outcome, fpv_outcome_free);
    g_free(run);
}

static FpvEscalation *new_escalation(const FpvJob *job)
{
    double blocks = 0;
    size_t elements = 0;
    for (unsigned launch = 0; launch < job->launches->len; launch++)
        blocks += (double)fpv_launch_block_count(fpv_job_launch(job, launch)) * job->steps;
    for (unsigned buffer = 0; buffer < job->buffers->len; buffer++)
        elements += fpv_job_buffer(job, buffer)->initial->count;
    return fpv_escalation_new((uint64_t)MIN(blocks, 0x1p63), MAX(elements / 2, (size_t)MIN_EDGES));
}

/* Each pass has a checker of its own, since it may take branches that the one before could only guess. */
static FpvExactRun *run_at(FpvPass *pass, unsigned precision, const FpvJob *job,
                           const FpvProgram *const programs[], GError **error)
{
    pass->numbers_values = pass->precision != 0;
    pass->precision = precision;
    pass->fine_words = precision ? fpv_interval_words(precision) : 0;
    for (;;) {
        g_autoptr(FpvExactRun) run = pass->result = g_new0(FpvExactRun, 1);
        run->outcome = fpv_outcome_new(job);
        pass->checker = run->checker = pass->options->unchecked ? NULL : fpv_checker_new();
        if (!fpv_pass_run(pass, job, programs, error))
            return NULL;
        if (fpv_contention_take_news(pass->contention))
            continue;
        run->precision = precision ? precision : FPV_EXACT_BALL_PRECISION;
        run->escalated_blocks = fpv_escalation_count(pass->escalation, true);
        run->blocks = run->escalated_blocks + fpv_escalation_count(pass->escalation, false);
        return g_steal_pointer(&run);
    }
}

static bool reads_unset_locals(const FpvChecker *checker)
{
    const GArray *faults = fpv_checker_faults(checker);
    for (unsigned index = 0; index < faults->len; index++) {
        const FpvFault *fault = &g_array_index(faults, FpvFault, index);
        if (fault->kind == FPV_FAULT_UNINITIALISED && fault->space == FPV_SPACE_LOCAL)
            return true;
    }
    return false;
}

/* Outputs may be undecided for another reason than the unset locals that were read. Then they are as many
 * when those are trusted. */
static bool excuse_unset_reads(FpvExactRun *run, FpvPass *pass, const FpvJob *job,
                               const FpvProgram *const programs[], GError **error)
{
    if (!run->checker || pass->mode != FPV_MODE_PROVE)
        return true;
    const size_t undecided = fpv_count_undecided(run);
    if (undecided) {
        if (!reads_unset_locals(run->checker))
            return true;
        FpvExactOptions options = *pass->options;
        options.on_step = NULL;
        FpvPass trusting = *pass;
        trusting.options = &options;
        trusting.trusts_locals = true;
        g_autoptr(FpvExactRun) trusted = run_at(&trusting, pass->precision, job, programs, error);
        if (!trusted || fpv_count_undecided(trusted) != undecided)
            return trusted;
    }
    fpv_checker_excuse_unset_reads(run->checker, run->outcome, !undecided);
    return true;
}

FpvExactRun *fpv_exact_run(const FpvJob *job, const FpvProgram *const programs[],
                           const FpvExactOptions *options, GError **error)
{
    g_autoptr(FpvEscalation) escalation = new_escalation(job);
    g_autoptr(FpvContention) contention = fpv_contention_new();
    FpvPass pass = { .options = options,
                     .mode = fpv_exact_mode(options),
                     .escalation = escalation,
                     .contention = contention };
    const unsigned limit = options->max_precision ? MAX(options->max_precision, (unsigned)MIN_PRECISION)
                                                  : FPV_EXACT_DEFAULT_MAX_PRECISION;
    const unsigned first = MIN((unsigned)FIRST_PRECISION, limit);
    unsigned precision = options->mpfr_only && pass.mode == FPV_MODE_PROVE ? first : 0;
    if (precision)
        fpv_escalation_take_all(escalation);
    for (uint64_t escalated = 0;;
         precision = precision ? (unsigned)MIN(2 * (uint64_t)precision, limit) : first) {
        g_autoptr(FpvExactRun) run = run_at(&pass, precision, job, programs, error);
        if (!run)
            return NULL;
        const bool is_last = !pass.hard || run->precision >= limit;
        escalated = precision || is_last ? escalated : pass.hard;
        run->escalated_elements = escalated;
        if (is_last)
            return excuse_unset_reads(run, &pass, job, programs, error) ? g_steal_pointer(&run) : NULL;
        fpv_escalation_widen(escalation);
    }
}
