core_sources += \
	src/inlined/candidates.c \
	src/inlined/candidates.h \
	src/inlined/claim.h \
	src/inlined/flow.c \
	src/inlined/flow.h \
	src/inlined/hallmarks.c \
	src/inlined/hallmarks.h \
	src/inlined/inlined.c \
	src/inlined/inlined.h \
	src/inlined/offsets.c \
	src/inlined/passes.h \
	src/inlined/probe.c \
	src/inlined/probe.h \
	src/inlined/prune.c \
	src/inlined/rewrite.c \
	src/inlined/search.c \
	src/inlined/slice.c \
	src/inlined/slice.h \
	src/inlined/trial.c \
	src/inlined/trial.h

cli_tests += tests/cli/test_inlined.py
EXTRA_DIST += tests/cli/inlined.cu
