core_sources += \
	src/num/float.c \
	src/num/parse.c \
	src/num/type.c \
	src/num/ulp.c

check_PROGRAMS += tests/check-num
TESTS += tests/check-num
tests_check_num_SOURCES = tests/num/float.c tests/num/parse.c tests/num/ulp.c
tests_check_num_LDADD = $(test_libs)

# The code that reads the table of types, built again with a longer table.
check_PROGRAMS += tests/check-formats
TESTS += tests/check-formats
tests_check_formats_SOURCES = tests/num/formats/formats.c tests/num/formats/num/types.def \
	src/num/float.c src/num/parse.c src/num/type.c src/num/ulp.c \
	src/array/array.c src/array/generate.c src/array/npy.c
tests_check_formats_CPPFLAGS = -I$(top_srcdir)/tests/num/formats $(AM_CPPFLAGS)
tests_check_formats_LDADD = $(test_libs)
