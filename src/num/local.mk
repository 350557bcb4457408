core_sources += \
	src/num/float.c \
	src/num/float.h \
	src/num/integer.h \
	src/num/parse.c \
	src/num/parse.h \
	src/num/type.c \
	src/num/type.h \
	src/num/ulp.c \
	src/num/ulp.h

check_PROGRAMS += tests/check-num
TESTS += tests/check-num
tests_check_num_SOURCES = tests/num/float.c tests/num/parse.c tests/num/ulp.c
tests_check_num_LDADD = $(test_libs)
