core_sources += \
	src/measure/buckets.c \
	src/measure/distribution.c \
	src/measure/element.c \
	src/measure/fingerprint.c \
	src/measure/measure.c \
	src/measure/sign.c \
	src/measure/tally.c
simd_sources += \
	src/measure/ordinary.c

check_PROGRAMS += tests/check-measure
TESTS += tests/check-measure
tests_check_measure_SOURCES = tests/measure/fingerprint.c tests/measure/measure.c
tests_check_measure_LDADD = $(test_libs)
