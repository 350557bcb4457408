core_sources += \
	src/job/check.c \
	src/job/job.c \
	src/job/limits.c \
	src/job/placement.c \
	src/job/record.c \
	src/job/sample.c \
	src/job/variable.c \
	src/job/without_nans.c

check_PROGRAMS += tests/check-job
TESTS += tests/check-job
tests_check_job_SOURCES = tests/job/job.c tests/job/memory_cap.c
tests_check_job_LDADD = $(test_libs)
