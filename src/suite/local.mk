core_sources += \
	src/suite/answers.c \
	src/suite/baseline.c \
	src/suite/cases.c \
	src/suite/history.c \
	src/suite/hush.c \
	src/suite/junit.c \
	src/suite/kernels.c \
	src/suite/keyfile.c \
	src/suite/regress.c \
	src/suite/runner.c \
	src/suite/shards.c \
	src/suite/snapshot.c \
	src/suite/spool.c \
	src/suite/summary.c \
	src/suite/trend.c \
	src/suite/unopened.c \
	src/suite/verdict.c

check_PROGRAMS += tests/check-suite
TESTS += tests/check-suite
tests_check_suite_SOURCES = $(sample_sources) tests/suite/cases.c tests/suite/program.c tests/suite/verdict.c
tests_check_suite_LDADD = $(test_libs)

cli_tests += tests/cli/test_different.py tests/cli/test_program_regress.py tests/cli/test_regress.py
EXTRA_DIST += tests/suite/format-1.suite tests/suite/format-1.baseline.json tests/suite/format-1.history.jsonl
EXTRA_DIST += tests/programs/nightly.cu
dist_doc_DATA += doc/nightly.md

dist_pkgdata_DATA = data/nightly.suite data/nightly.baseline.json data/nightly-github.yml
dist_pkgdata_SCRIPTS = data/nightly-parallel.sh data/nightly-slurm.sh

# For example: make nightly NIGHTLY_FLAGS='--device gpu --history nights.jsonl'
.PHONY: nightly
nightly: fpverify$(EXEEXT)
	./fpverify$(EXEEXT) regress $(top_srcdir)/data/nightly.suite $(NIGHTLY_FLAGS)
