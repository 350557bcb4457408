core_sources += \
	src/device/device.c \
	src/device/launch.c \
	src/device/outcome.c \
	src/device/recording.c \
	src/device/texture.c \
	src/device/view.c

check_PROGRAMS += tests/check-device
TESTS += tests/check-device
tests_check_device_SOURCES = tests/device/by_hand.c tests/device/host.c tests/device/host.h tests/device/retries.c \
	tests/device/scripts.c tests/device/spans.c
tests_check_device_LDADD = $(test_libs)
EXTRA_DIST += tests/device/kernels.cu
