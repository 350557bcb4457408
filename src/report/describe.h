/* What a report says about a result: each function adds one part to a page. */
#pragma once

#include "report/figures.h"
#include "report/page.h"

/* Past this many runs, tables give each a row rather than a column. */
#define FPV_MAX_RUNS_ACROSS 4

extern const FpvTone fpv_judgement_tones[]; /* by FpvJudgement */
void fpv_describe_verdict(FpvPage *page, const FpvResult *result);

/* The setting, memory faults, warnings, and then every table of figures. */
void fpv_describe_measurements(FpvPage *page, const FpvResult *result);
/* The other findings, fusions, the table of lines, and notes. */
void fpv_describe_causes(FpvPage *page, const FpvResult *result);

/* The parts of those two. `runs` comes from fpv_outputs_by_run. */
void fpv_describe_findings(FpvPage *page, const FpvResult *result, bool memory_faults);
void fpv_describe_output(FpvPage *page, const FpvResult *result, const GPtrArray *runs);
void fpv_describe_comparison(FpvPage *page, const FpvResult *result, const GPtrArray *runs);
void fpv_describe_signs(FpvPage *page, const FpvResult *result);

/* "race at kernel.cu:9". The caller frees it. */
char *fpv_finding_summary(const FpvFinding *finding);
bool fpv_result_has_memory_fault(const FpvResult *result);
