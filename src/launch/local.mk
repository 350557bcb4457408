core_sources += \
	src/launch/argument.h \
	src/launch/check.c \
	src/launch/job.c \
	src/launch/job.h \
	src/launch/limits.c \
	src/launch/limits.h \
	src/launch/record.c \
	src/launch/sample.c \
	src/launch/variable.c \
	src/launch/without_nans.c

check_PROGRAMS += tests/check-launch
TESTS += tests/check-launch
tests_check_launch_SOURCES = tests/launch/job.c tests/launch/memory_cap.c
tests_check_launch_LDADD = $(test_libs)
