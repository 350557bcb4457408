core_sources += \
	src/real/apply.c \
	src/real/bessel.c \
	src/real/constants.c \
	src/real/estimate.c \
	src/real/estimate_intervals.c \
	src/real/hull.c \
	src/real/interval.c \
	src/real/interval_apply.c \
	src/real/operations.c \
	src/real/point_functions.c \
	src/real/root.c \
	src/real/row.c
simd_sources += \
	src/real/arithmetic_kernels.c \
	src/real/estimate_kernels.c \
	src/real/function_kernels.c

check_PROGRAMS += tests/check-real
TESTS += tests/check-real
tests_check_real_SOURCES = \
	tests/real/enclosures.c tests/real/extremes.c tests/real/special_values.c tests/real/tools.c tests/real/tools.h
tests_check_real_LDADD = $(test_libs)
