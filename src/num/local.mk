core_sources += \
	src/num/float.c \
	src/num/parse.c \
	src/num/type.c \
	src/num/ulp.c

check_PROGRAMS += tests/check-num
TESTS += tests/check-num
tests_check_num_SOURCES = tests/num/float.c tests/num/formats.c tests/num/parse.c tests/num/ulp.c
tests_check_num_LDADD = $(test_libs)
