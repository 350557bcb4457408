core_sources += \
	src/sweep/filter.c \
	src/sweep/inputs.c \
	src/sweep/kernel.c \
	src/sweep/survey.c \
	src/sweep/sweep.c \
	src/sweep/truth.c
dist_doc_DATA += doc/sweep.md

check_PROGRAMS += tests/check-sweep
TESTS += tests/check-sweep
tests_check_sweep_SOURCES = tests/sweep/filter.c tests/sweep/inputs.c
tests_check_sweep_LDADD = $(test_libs)
cli_tests += tests/cli/test_sweep.py
