/* The tables behind result.h. A key that has been released keeps its meaning for ever. */
#pragma once

#include "result/document.h"

/* Its text is valid JSON and valid UTF-8, whatever the result holds (doc/json.md). */
extern const FpvDocumentKind fpv_result_kind;

extern const FpvSchema fpv_result_schema, fpv_run_schema, fpv_output_schema, fpv_answer_schema,
    fpv_stats_schema, fpv_noise_schema, fpv_step_schema, fpv_sweep_bin_schema, fpv_sweep_point_schema,
    fpv_sign_miss_schema, fpv_difference_schema, fpv_finding_schema, fpv_named_value_schema,
    fpv_fusion_line_schema, fpv_line_profile_schema, fpv_kernel_use_schema;
