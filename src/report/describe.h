/* What a report says about a result: each function adds one part to a page. */
#pragma once

#include "report/figures.h"
#include "report/page.h"

/* Past this many runs, tables give each a row rather than a column. */
#define FPV_MAX_RUNS_ACROSS 4

/* Of a whole program, a screen folds away what a document has room to list. */
typedef enum { FPV_DETAIL_SCREEN, FPV_DETAIL_DOCUMENT } FpvDetail;

extern const FpvTone fpv_judgement_tones[]; /* by FpvJudgement */
void fpv_describe_verdict(FpvPage *page, const FpvResult *result);

/* The setting, memory faults, warnings, and then every table of figures. */
void fpv_describe_measurements(FpvPage *page, const FpvResult *result, FpvDetail detail);
/* The other findings, fusions, the table of lines, and notes. */
void fpv_describe_causes(FpvPage *page, const FpvResult *result, FpvDetail detail);
/* Both add something only for a whole program: every output, and the commands that would tell more. */
void fpv_describe_program_outputs(FpvPage *page, const FpvResult *result);
void fpv_describe_next_steps(FpvPage *page, const FpvResult *result);

/* The parts of those. `runs` comes from fpv_outputs_by_run. */
void fpv_describe_findings(FpvPage *page, const FpvResult *result, FpvDetail detail, bool memory_faults);
void fpv_describe_launches(FpvPage *page, const FpvHostResult *host);
void fpv_describe_kernels(FpvPage *page, const FpvResult *result, FpvDetail detail);
void fpv_describe_program_errors(FpvPage *page, const FpvResult *result, FpvDetail detail);
void fpv_describe_output(FpvPage *page, const FpvResult *result, const GPtrArray *runs);
void fpv_describe_comparison(FpvPage *page, const FpvResult *result, const GPtrArray *runs);
void fpv_describe_signs(FpvPage *page, const FpvResult *result);

/* The sentences with kernels' labels, and where a whole program has too many, one for all that are alike. The
 * caller frees the list, which owns them. */
GPtrArray *fpv_sentences_folded(const FpvResult *result, const GPtrArray *sentences, FpvDetail detail);
void fpv_describe_remarks(FpvPage *page, const FpvResult *result, FpvDetail detail, FpvTone tone,
                          const char *label, const GPtrArray *sentences);

/* "race at kernel.cu:9"; the second adds a whole program's " in blur". The caller frees each. */
char *fpv_finding_summary(const FpvFinding *finding);
char *fpv_finding_label(const FpvResult *result, const FpvFinding *finding);
bool fpv_result_has_memory_fault(const FpvResult *result);
