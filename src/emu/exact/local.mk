core_sources += \
	src/emu/exact/arithmetic.c \
	src/emu/exact/atomic.c \
	src/emu/exact/bind.c \
	src/emu/exact/bit_order.c \
	src/emu/exact/bytes.c \
	src/emu/exact/bytewise.c \
	src/emu/exact/collect.c \
	src/emu/exact/compare.c \
	src/emu/exact/compute.c \
	src/emu/exact/contention.c \
	src/emu/exact/control.c \
	src/emu/exact/escalation.c src/emu/exact/escalation.h \
	src/emu/exact/exact.c src/emu/exact/exact.h \
	src/emu/exact/experiment.h \
	src/emu/exact/formats.c \
	src/emu/exact/graph.c src/emu/exact/graph.h \
	src/emu/exact/handlers.h \
	src/emu/exact/identity.c src/emu/exact/identity.h \
	src/emu/exact/integer.c \
	src/emu/exact/library.c \
	src/emu/exact/matrix.c \
	src/emu/exact/memory.c \
	src/emu/exact/moves.c \
	src/emu/exact/operands.c \
	src/emu/exact/operation.h \
	src/emu/exact/parts.c \
	src/emu/exact/pass.c src/emu/exact/pass.h \
	src/emu/exact/plan.h \
	src/emu/exact/plan_sums.c \
	src/emu/exact/policy.c \
	src/emu/exact/reach.c \
	src/emu/exact/registers.c \
	src/emu/exact/results.c \
	src/emu/exact/retry.c \
	src/emu/exact/rounding.c \
	src/emu/exact/rows.h \
	src/emu/exact/selection.c \
	src/emu/exact/shadow.c src/emu/exact/shadow.h \
	src/emu/exact/spoil.c \
	src/emu/exact/state.h \
	src/emu/exact/twins.c src/emu/exact/twins.h \
	src/emu/exact/typing.c \
	src/emu/exact/webs.c \
	src/emu/exact/worker.c
simd_sources += src/emu/exact/rows.c src/emu/exact/sums.c src/emu/exact/vectors.h

cli_tests += tests/cli/test_exact.py tests/cli/test_guesses.py tests/cli/test_roundings.py
EXTRA_DIST += tests/exact/guesses.cu tests/exact/kernels.cu tests/exact/moves.cu tests/exact/roundings.cu
dist_doc_DATA += doc/exact.md

check_PROGRAMS += tests/check-exact
TESTS += tests/check-exact
tests_check_exact_SOURCES = tests/exact/loom.h tests/exact/proofs.c tests/exact/runs.c tests/exact/weave.c \
	tests/exact/weave.h tests/exact/weave_values.c
tests_check_exact_LDADD = $(test_libs)
