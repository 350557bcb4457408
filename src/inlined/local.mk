core_sources += \
	src/inlined/candidates.c \
	src/inlined/flow.c \
	src/inlined/hallmarks.c \
	src/inlined/inlined.c \
	src/inlined/offsets.c \
	src/inlined/probe.c \
	src/inlined/prune.c \
	src/inlined/rewrite.c \
	src/inlined/search.c \
	src/inlined/slice.c \
	src/inlined/trial.c

cli_tests += tests/cli/test_inlined.py
EXTRA_DIST += tests/cli/inlined.cu
