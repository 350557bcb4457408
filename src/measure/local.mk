core_sources += \
	src/measure/distribution.c \
	src/measure/distribution.h \
	src/measure/element.c \
	src/measure/element.h \
	src/measure/measure.c \
	src/measure/measure.h \
	src/measure/ordinary.h \
	src/measure/sign.c \
	src/measure/sign.h \
	src/measure/tally.c \
	src/measure/tally.h
simd_sources += \
	src/measure/ordinary.c

check_PROGRAMS += tests/check-measure
TESTS += tests/check-measure
tests_check_measure_SOURCES = tests/measure/measure.c
tests_check_measure_LDADD = $(test_libs)
