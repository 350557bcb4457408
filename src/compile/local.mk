core_sources += \
	src/compile/assemble.c \
	src/compile/binary.c \
	src/compile/compile.c \
	src/compile/kernel.c \
	src/compile/names.c \
	src/compile/reference.c \
	src/compile/units.c

check_PROGRAMS += tests/check-compile
TESTS += tests/check-compile
tests_check_compile_SOURCES = \
	tests/compile/cache.c \
	tests/compile/code.c \
	tests/compile/fixture.c tests/compile/fixture.h \
	tests/compile/flags.c \
	tests/compile/fusion.c \
	tests/compile/kernels.c tests/compile/placement.c
tests_check_compile_LDADD = $(test_libs)
EXTRA_DIST += tests/compile/branches.cu
cli_tests += tests/cli/test_toolchain.py
dist_doc_DATA += doc/builds.md
