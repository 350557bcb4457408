core_sources += \
	src/array/array.c \
	src/array/exact.c \
	src/array/file.c \
	src/array/generate.c \
	src/array/layout.c \
	src/array/npy.c \
	src/array/npz.c \
	src/array/table.c \
	src/array/text.c \
	src/array/ties.c \
	src/array/titles.c

check_PROGRAMS += tests/check-array
TESTS += tests/check-array
tests_check_array_SOURCES = tests/array/array.c tests/array/exact.c tests/array/file.c
tests_check_array_LDADD = $(test_libs)
cli_tests += tests/cli/test_array_files.py tests/cli/test_inputs.py
dist_doc_DATA += doc/formats.md
