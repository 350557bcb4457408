core_sources += \
	src/sweep/filter.c \
	src/sweep/filter.h \
	src/sweep/inputs.c \
	src/sweep/inputs.h \
	src/sweep/kernel.c \
	src/sweep/kernel.h \
	src/sweep/survey.c \
	src/sweep/survey.h \
	src/sweep/sweep.c \
	src/sweep/sweep.h \
	src/sweep/truth.c \
	src/sweep/truth.h
dist_doc_DATA += doc/sweep.md

check_PROGRAMS += tests/check-sweep
TESTS += tests/check-sweep
tests_check_sweep_SOURCES = tests/sweep/filter.c tests/sweep/inputs.c
tests_check_sweep_LDADD = $(test_libs)
cli_tests += tests/cli/test_sweep.py
