core_sources += \
	src/result/carried.c \
	src/result/cause.c \
	src/result/document.c \
	src/result/judge.c \
	src/result/kernel_label.c \
	src/result/merge.c \
	src/result/program.c \
	src/result/qualify.c \
	src/result/record.c \
	src/result/record_read.c \
	src/result/result.c \
	src/result/schema.c \
	src/result/schema_stats.c \
	src/result/words.c

sample_sources = tests/result/sample.c tests/result/sample.h tests/result/sample_program.c
check_PROGRAMS += tests/check-result
TESTS += tests/check-result
tests_check_result_SOURCES = $(sample_sources) tests/result/json.c tests/result/judge.c tests/result/program.c
tests_check_result_LDADD = $(test_libs)

EXTRA_DIST += tests/result/format-1-every-part.json tests/result/format-1-stencil.json \
	tests/result/format-1-zero.json
dist_doc_DATA += doc/json.md
cli_tests += tests/cli/test_estimated.py tests/cli/test_only.py tests/cli/test_variables.py tests/cli/test_verdicts.py
EXTRA_DIST += tests/cli/variables.cu tests/cli/zeros.cu
