core_sources += \
	src/real/apply.c \
	src/real/constants.c \
	src/real/constants.h \
	src/real/interval.c \
	src/real/interval.h \
	src/real/interval_apply.c \
	src/real/kernels.h \
	src/real/operations.c \
	src/real/operations.def \
	src/real/operations.h \
	src/real/point_functions.c \
	src/real/point_functions.h \
	src/real/real.h \
	src/real/row.c \
	src/real/tier.h
simd_sources += \
	src/real/arithmetic_kernels.c \
	src/real/balls.h \
	src/real/function_kernels.c \
	src/real/vector.h

check_PROGRAMS += tests/check-real
TESTS += tests/check-real
tests_check_real_SOURCES = \
	tests/real/enclosures.c tests/real/extremes.c tests/real/special_values.c tests/real/tools.c tests/real/tools.h
tests_check_real_LDADD = $(test_libs)
