core_sources += \
	src/truth/derived.c \
	src/truth/growth.c \
	src/truth/ladder.c \
	src/truth/reference.c \
	src/truth/replay.c

check_PROGRAMS += tests/check-truth
TESTS += tests/check-truth
tests_check_truth_SOURCES = tests/truth/estimates.c
tests_check_truth_LDADD = $(test_libs)
cli_tests += tests/cli/test_simulations.py
EXTRA_DIST += tests/truth/schemes.cu

dist_doc_DATA += doc/simulations.md
