/* The inside of an FpvCheck. */
#pragma once

#include "command/command.h"
#include "fpverify.h"
#include "report/report.h"

extern const FpvType fpv_element_types[]; /* by FpvElementType */
extern const size_t fpv_element_type_count;

struct FpvCheck {
    FpvRequest *request;  /* NULL once it has run */
    GError *error;        /* the first */
    FpvProgress progress; /* calls one of these two */
    FpvProgressFunction *report;
    FpvStepProgressFunction *report_step;
    void *progress_context;
    FpvTextStyle style, error_style; /* the second is for a report that goes to standard error */
    char *program;

    bool passed;
    bool is_for_errors; /* the text is: standard output was a checked program's */
    FpvResult *result;  /* NULL for a command that measures nothing */
    FpvResultArrays arrays;
    char *text, *json;
    GPtrArray *output_labels; /* strings: of the first run's outputs; NULL with no result */
};

/* Carries out the finished request, and sets the fields from `passed` to `json`. */
bool fpv_check_dispatch(FpvCheck *check, GError **error);
