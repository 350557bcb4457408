/* What `zero` found: computed sign against true sign. */
#include "report/describe.h"

enum { MISSES_PER_RUN = 2 };

static void describe_sign_table(FpvPage *page, const GPtrArray *runs)
{
    static const char *const names[] = { "negative", "zero", "positive" };
    FpvTable *table = fpv_page_add_table(page, "llr", "build|true sign|computed negative|zero|positive");
    FPV_EACH(const FpvRunResult, run, runs)
        for (size_t truth = 0; truth < G_N_ELEMENTS(names); truth++) {
            fpv_table_row(table, truth == 0 ? run->build : "");
            fpv_table_cell(table, names[truth]);
            for (size_t computed = 0; computed < G_N_ELEMENTS(names); computed++) {
                const size_t count = run->signs.counts.table[truth][computed];
                fpv_table_cell(table, fpv_count(count).text)->tone = count == 0          ? FPV_TONE_FAINT
                                                                     : truth == computed ? FPV_TONE_PLAIN
                                                                                         : FPV_TONE_BAD;
            }
        }
}

/* Rounded up, so that the digits shown can be given to --epsilon and still leave no wrong sign. */
static FpvWord safe_epsilon_text(double epsilon)
{
    const int digits = 4;
    return fpv_digits(fpv_to_digits(epsilon, digits) >= epsilon ? epsilon : epsilon * (1 + 1e-3), digits);
}

static void describe_sign_counts(FpvPage *page, const GPtrArray *runs)
{
    FpvTable *table =
        fpv_page_add_table(page, "lr", "build|wrong signs|false zeros|missed zeros|safe epsilon|its cost");
    FPV_EACH(const FpvRunResult, run, runs) {
        const FpvSignTable *counts = &run->signs.counts;
        const size_t errors[] = { counts->flipped, counts->false_zeros, counts->missed_zeros };
        fpv_table_row(table, run->build);
        for (size_t i = 0; i < G_N_ELEMENTS(errors); i++)
            fpv_table_cell(table, fpv_count(errors[i]).text)->tone =
                errors[i] ? FPV_TONE_BAD : FPV_TONE_PLAIN;
        fpv_table_cell(table, safe_epsilon_text(counts->safe_epsilon).text);
        fpv_table_cell(table, fpv_count(counts->zeros_at_safe_epsilon).text);
    }
    fpv_page_add(
        page, FPV_BLOCK_PARAGRAPH, FPV_TONE_FAINT, NULL,
        "A false zero is called zero and is not; a missed zero is the reverse. The safe epsilon is the "
        "smallest --epsilon that leaves no wrong sign and no missed zero, and its cost is the false "
        "zeros that there then are.");
}

static void describe_sign_misses(FpvPage *page, const GPtrArray *runs)
{
    bool headed = false;
    FPV_EACH(const FpvRunResult, run, runs)
        for (guint i = 0; i < MIN(run->signs.worst->len, runs->len > 2 ? 1 : MISSES_PER_RUN); i++) {
            const FpvSignMiss *miss = run->signs.worst->pdata[i];
            if (!headed)
                fpv_page_heading(page, "Worst inputs");
            headed = true;
            fpv_page_fact(page, i == 0 ? run->build : "", "[%" G_GUINT64_FORMAT "] computed %s, exact %s",
                          miss->index, fpv_digits(miss->computed, 9).text, fpv_digits(miss->exact, 9).text);
            fpv_page_fact(page, "", "a=%s b=%s c=%s d=%s", fpv_hex(miss->a).text, fpv_hex(miss->b).text,
                          fpv_hex(miss->c).text, fpv_hex(miss->d).text);
        }
}

void fpv_describe_signs(FpvPage *page, const FpvResult *result)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    FPV_EACH(FpvRunResult, run, result->runs)
        if (fpv_run_has_signs(run))
            g_ptr_array_add(runs, run);
    if (runs->len == 0)
        return;
    fpv_page_heading(page, "Signs of a·b − c·d, with epsilon %s",
                     fpv_digits(((const FpvRunResult *)runs->pdata[0])->signs.epsilon, 6).text);
    if (runs->len <= FPV_MAX_RUNS_ACROSS)
        describe_sign_table(page, runs);
    describe_sign_counts(page, runs);
    describe_sign_misses(page, runs);
}
