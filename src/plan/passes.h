/* The parts of fpv_analysis_new, in their order, and what they share. */
#pragma once

#include "plan/plan.h"

void fpv_plan_webs(FpvAnalysis *analysis, unsigned register_count);
bool fpv_plan_parts(FpvPlan *plan, const FpvInstruction *instruction, GError **error);
void fpv_plan_bases(const FpvAnalysis *analysis);
void fpv_plan_policies(const FpvAnalysis *analysis, const FpvPlanOptions *options);
void fpv_plan_retry_loops(const FpvAnalysis *analysis);
void fpv_plan_float_marks(const FpvAnalysis *analysis, GBytes *integer_bases);
void fpv_plan_shadows(const FpvAnalysis *analysis, bool proves);

bool fpv_plan_library_call(FpvPlan *plan, const FpvInstruction *call);
/* A part on whole operands from the first on, repeated for the upper halves if the instruction is packed. */
void fpv_plan_add_parts(FpvPlan *plan, FpvPart part);

/* The instruction that computes a source, seen through moves. NULL if there is none or there are several. */
FpvPlan *fpv_producer(const FpvPlan *plan, unsigned source);
/* How many of its first sources it passes on unchanged. */
unsigned fpv_copied_sources(const FpvInstruction *instruction);
/* A bit for each space without a declared type that an access may fall in. */
unsigned fpv_untyped_spaces(const FpvPlan *access);
