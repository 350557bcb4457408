core_sources += \
	src/compile/absorb.c src/compile/absorb.h \
	src/compile/arch.c src/compile/arch.h \
	src/compile/assemble.c src/compile/assemble.h \
	src/compile/binary.c src/compile/binary.h \
	src/compile/build.c src/compile/build.h \
	src/compile/cache.c src/compile/cache.h \
	src/compile/compile.c src/compile/compile.h \
	src/compile/contraction.c src/compile/contraction.h \
	src/compile/demangle.c src/compile/demangle.h \
	src/compile/factors.c src/compile/factors.h \
	src/compile/faults.c src/compile/faults.h \
	src/compile/flags.c src/compile/flags.h \
	src/compile/flushing.c src/compile/flushing.h \
	src/compile/folding.c src/compile/folding.h \
	src/compile/fusion.c src/compile/fusion.h \
	src/compile/headers.c src/compile/headers.h \
	src/compile/includes.c src/compile/includes.h \
	src/compile/kernel.c src/compile/kernel.h \
	src/compile/line_table.c src/compile/line_table.h \
	src/compile/names.c src/compile/names.h \
	src/compile/nan_bits.c src/compile/nan_bits.h \
	src/compile/nvcc.c src/compile/nvcc.h \
	src/compile/placement.c src/compile/placement.h \
	src/compile/preprocessed.c src/compile/preprocessed.h \
	src/compile/reference.c src/compile/reference.h \
	src/compile/rewrite.c src/compile/rewrite.h \
	src/compile/sass.c src/compile/sass.h \
	src/compile/scaling.c src/compile/scaling.h \
	src/compile/source.c src/compile/source.h \
	src/compile/stubs.c src/compile/stubs.h \
	src/compile/targets.c src/compile/targets.h \
	src/compile/templates.c src/compile/templates.h \
	src/compile/translate.c src/compile/translate.h \
	src/compile/values.c src/compile/values.h \
	src/compile/words.c src/compile/words.h \
	src/compile/workspace.c src/compile/workspace.h

check_PROGRAMS += tests/check-compile
TESTS += tests/check-compile
tests_check_compile_SOURCES = \
	tests/compile/cache.c \
	tests/compile/fixture.c tests/compile/fixture.h \
	tests/compile/flags.c \
	tests/compile/fusion.c \
	tests/compile/kernels.c tests/compile/placement.c
tests_check_compile_LDADD = $(test_libs)
EXTRA_DIST += tests/compile/branches.cu
cli_tests += tests/cli/test_toolchain.py
dist_doc_DATA += doc/builds.md
