core_sources += \
	src/builtin/builtin.c \
	src/builtin/files.c \
	src/builtin/inputs.c \
	src/builtin/matmul.c \
	src/builtin/reference.c \
	src/builtin/setup.c \
	src/builtin/stencil.c \
	src/builtin/task.c \
	src/builtin/zero.c
src/builtin/files.lo: kernels/files.inc

check_PROGRAMS += tests/check-builtin
TESTS += tests/check-builtin
tests_check_builtin_SOURCES = tests/builtin/options.c
tests_check_builtin_LDADD = $(test_libs)

cli_tests += tests/cli/test_builtin_bits.py tests/cli/test_builtins.py tests/cli/test_published.py
EXTRA_DIST += tests/builtin/checksums.json tests/builtin/published.cu tests/cli/checksums.py
dist_doc_DATA += doc/builtins.md
