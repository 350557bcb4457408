/* Results for people: text for a terminal, plots, tables and a web page. Nothing here prints. */
#pragma once

#include "report/chart.h"

typedef struct {
    bool colour; /* ANSI colours */
    int columns; /* the terminal's width, which is held to 80..120; 0: 100 */
} FpvTextStyle;

/* The whole terminal report, verdict last. The caller frees it. */
char *fpv_report_text(const FpvResult *result, FpvTextStyle style);

/* Whether fpv_report_write knows the file's extension, so that a typo is refused before a long run. */
bool fpv_report_check_path(const char *path, GError **error);

/* Writes .svg, .png, .pdf, .html, .md, .csv or .txt, by the extension, atomically: --plot and `report -o`. */
bool fpv_report_write(const char *path, const FpvResult *const results[], size_t count,
                      const FpvPlotOptions *plots, GError **error);
