core_sources += \
	src/explain/accumulator.c \
	src/explain/amplification.c \
	src/explain/atomics.c \
	src/explain/code.c \
	src/explain/constant_nans.c \
	src/explain/contraction.c \
	src/explain/course.c \
	src/explain/device.c \
	src/explain/diagnose.c \
	src/explain/difference.c \
	src/explain/draws.c \
	src/explain/drift.c \
	src/explain/explain.c \
	src/explain/faults.c \
	src/explain/feeders.c \
	src/explain/focus.c \
	src/explain/fusion.c \
	src/explain/fusion_watch.c \
	src/explain/inquiry.c \
	src/explain/instability.c \
	src/explain/lines.c \
	src/explain/nudge.c \
	src/explain/outputs.c \
	src/explain/prove.c \
	src/explain/suspect.c \
	src/explain/trace.c \
	src/explain/trial.c \
	src/explain/unusual.c \
	src/explain/updates.c \
	src/explain/witness.c \
	src/explain/wording.c
simd_sources += \
	src/explain/vote.c

check_PROGRAMS += tests/check-explain
TESTS += tests/check-explain
tests_check_explain_SOURCES = tests/explain/device.c
tests_check_explain_LDADD = $(test_libs)
cli_tests += tests/cli/test_explain.py tests/cli/test_explain_steps.py
cli_tests += tests/cli/test_draws.py
EXTRA_DIST += tests/cli/draws.cu tests/explain/kinds.cu tests/explain/steps.cu

dist_doc_DATA += doc/causes.md
causesdir = $(docdir)/examples
dist_causes_DATA = \
	data/examples/relax.args data/examples/relax.cu \
	data/examples/twins.cu \
	data/examples/variance.args data/examples/variance.cu
