core_sources += \
	src/array/array.c \
	src/array/array.h \
	src/array/exact.c \
	src/array/exact.h \
	src/array/file.c \
	src/array/file.h \
	src/array/generate.c \
	src/array/generate.h \
	src/array/layout.c \
	src/array/npy.c \
	src/array/npz.c \
	src/array/reader.h \
	src/array/table.c \
	src/array/table.h \
	src/array/text.c \
	src/array/titles.c

check_PROGRAMS += tests/check-array
TESTS += tests/check-array
tests_check_array_SOURCES = tests/array/array.c tests/array/exact.c tests/array/file.c
tests_check_array_LDADD = $(test_libs)
cli_tests += tests/cli/test_array_files.py tests/cli/test_inputs.py
dist_doc_DATA += doc/formats.md
