/* Whether a case still computes what its baseline did. */
#include "result/words.h"
#include "suite/verdict.h"

/* NULL unless the baseline has an answer to the same question. */
static const FpvAnswer *find_counterpart(const FpvSnapshot *before, const FpvAnswer *answer)
{
    FPV_EACH(const FpvAnswer, old, before->answers)
        if (g_str_equal(old->output, answer->output) && g_str_equal(old->type, answer->type) &&
            old->steps == answer->steps && g_strcmp0(old->inputs, answer->inputs) == 0 &&
            old->fingerprint.elements == answer->fingerprint.elements)
            return old;
    return NULL;
}

static void add_difference(GPtrArray *reasons, const FpvAnswer *answer, FpvFingerprintMatch match)
{
    g_autoptr(GString) place = g_string_new(NULL);
    if (match.first == match.last)
        g_string_printf(place, ", at element %s", fpv_count(match.first).text);
    else if (match.last - match.first + 1 < answer->fingerprint.elements)
        g_string_printf(place, ", among elements %s to %s", fpv_count(match.first).text,
                        fpv_count(match.last).text);
    fpv_strings_add(reasons, "output %s: the same inputs give another exact result%s", answer->output,
                    place->str);
}

bool fpv_case_compare_answers(FpvCaseVerdict *verdict, const FpvSnapshot *before)
{
    const FpvSnapshot *now = &verdict->now;
    const bool has_same_inputs = g_strcmp0(before->input_hash, now->input_hash) == 0;
    if (has_same_inputs && before->answers->len == 0 && now->answers->len > 0 &&
        !fpv_snapshots_have_same_bits(before, now))
        fpv_strings_add(
            now->remarks.notes,
            "The baseline cannot tell whether the exact result has changed. After --update it can.");
    bool differs = false;
    FPV_EACH(const FpvAnswer, answer, now->answers) {
        const FpvAnswer *old = has_same_inputs || answer->inputs ? find_counterpart(before, answer) : NULL;
        if (!old)
            continue;
        const FpvFingerprintMatch match = fpv_fingerprint_match(&old->fingerprint, &answer->fingerprint);
        differs |= match.differing_parts > 0;
        if (match.differing_parts > 0)
            add_difference(verdict->reasons, answer, match);
        else if (match.unmatched_elements > 0)
            fpv_strings_add(now->remarks.qualifications,
                            "%s of output %s could not be compared with the baseline's exact result, since "
                            "some of them are known in only one of the two",
                            fpv_counted(match.unmatched_elements, "element").text, answer->output);
    }
    return differs;
}
