core_sources += \
	src/tools/reals/arithmetic.c \
	src/tools/reals/atomic.c \
	src/tools/reals/bind.c \
	src/tools/reals/bind_sums.c \
	src/tools/reals/bit_order.c \
	src/tools/reals/blend.c \
	src/tools/reals/bytes.c \
	src/tools/reals/bytewise.c \
	src/tools/reals/choices/assumptions.c \
	src/tools/reals/choices/each_world.c \
	src/tools/reals/choices/entropy.c \
	src/tools/reals/choices/explore.c \
	src/tools/reals/choices/harmonic.c \
	src/tools/reals/choices/previews.c \
	src/tools/reals/choices/remainders.c \
	src/tools/reals/choices/roots.c \
	src/tools/reals/choices/signs.c \
	src/tools/reals/choices/trails.c \
	src/tools/reals/choices/world_memory.c \
	src/tools/reals/choices/world_registers.c \
	src/tools/reals/choices/world_table.c \
	src/tools/reals/choices/worlds.c \
	src/tools/reals/collect.c \
	src/tools/reals/compare.c \
	src/tools/reals/compute.c \
	src/tools/reals/control.c \
	src/tools/reals/escalation.c \
	src/tools/reals/identity.c \
	src/tools/reals/integer.c \
	src/tools/reals/logic.c \
	src/tools/reals/marking.c \
	src/tools/reals/matrix.c \
	src/tools/reals/memory.c \
	src/tools/reals/moves.c \
	src/tools/reals/notes.c \
	src/tools/reals/operands.c \
	src/tools/reals/reals.c \
	src/tools/reals/registers.c \
	src/tools/reals/results.c \
	src/tools/reals/rounding.c \
	src/tools/reals/selection.c \
	src/tools/reals/shadow.c \
	src/tools/reals/texture.c \
	src/tools/reals/texture_axis.c \
	src/tools/reals/undecided.c \
	src/tools/reals/value_numbers.c \
	src/tools/reals/worker.c
simd_sources += \
	src/tools/reals/plain_products.c \
	src/tools/reals/rows.c \
	src/tools/reals/shadow_runs.c \
	src/tools/reals/sums.c

cli_tests += tests/cli/test_choices.py tests/cli/test_exact.py tests/cli/test_groups.py \
	tests/cli/test_functions.py tests/cli/test_guesses.py tests/cli/test_narrow.py tests/cli/test_roundings.py
EXTRA_DIST += tests/exact/choices.cu tests/exact/groups.cu tests/exact/guesses.cu tests/exact/kernels.cu \
	tests/exact/functions.cu tests/exact/moves.cu tests/exact/narrow.cu tests/exact/roundings.cu
dist_doc_DATA += doc/exact.md

check_PROGRAMS += tests/check-exact
TESTS += tests/check-exact
tests_check_exact_SOURCES = tests/exact/loom.h tests/exact/proofs.c tests/exact/runs.c tests/exact/weave.c \
	tests/exact/weave.h tests/exact/weave_values.c
tests_check_exact_LDADD = $(test_libs)
