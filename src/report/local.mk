core_sources += \
	src/report/axis.c \
	src/report/canvas.c \
	src/report/caption.c \
	src/report/chart.c \
	src/report/chart_kinds.c \
	src/report/chart_series.c \
	src/report/chart_style.c \
	src/report/csv.c \
	src/report/describe.c \
	src/report/describe_causes.c \
	src/report/describe_comparison.c \
	src/report/describe_kernels.c \
	src/report/describe_output.c \
	src/report/describe_program.c \
	src/report/describe_signs.c \
	src/report/describe_verdict.c \
	src/report/draw.c \
	src/report/draw_axes.c \
	src/report/draw_panels.c \
	src/report/figures.c \
	src/report/fold.c \
	src/report/html.c \
	src/report/markdown.c \
	src/report/pace.c \
	src/report/page.c \
	src/report/ranking.c \
	src/report/report.c \
	src/report/terminal.c

check_PROGRAMS += tests/check-report
TESTS += tests/check-report
tests_check_report_SOURCES = $(sample_sources) tests/report/pace.c tests/report/plots.c tests/report/program.c \
	tests/report/text.c
tests_check_report_LDADD = $(test_libs)

cli_tests += tests/cli/test_figures.py tests/cli/test_progress.py tests/cli/test_report.py
dist_doc_DATA += doc/reports.md
docimagesdir = $(docdir)/images
dist_docimages_DATA = doc/images/matmul-errors.png doc/images/plate.png
