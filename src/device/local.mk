core_sources += \
	src/device/device.c \
	src/device/device.h \
	src/device/launch.c \
	src/device/launch.h \
	src/device/outcome.c \
	src/device/outcome.h \
	src/device/recording.c \
	src/device/recording.h

check_PROGRAMS += tests/check-device
TESTS += tests/check-device
tests_check_device_SOURCES = tests/device/by_hand.c tests/device/host.c tests/device/host.h tests/device/retries.c
tests_check_device_LDADD = $(test_libs)
EXTRA_DIST += tests/device/kernels.cu
