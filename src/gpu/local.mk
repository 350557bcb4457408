core_sources += \
	src/gpu/context.c \
	src/gpu/driver.c \
	src/gpu/image.c \
	src/gpu/kept.c \
	src/gpu/launch.c \
	src/gpu/library.c \
	src/gpu/mapping.c \
	src/gpu/memory.c \
	src/gpu/module.c \
	src/gpu/stack.c \
	src/gpu/views.c

# The same tests run on a mock of the driver, and on a GPU where there is one. -rpath makes the mock shared.
check_LTLIBRARIES += tests/gpu/libcuda.la
tests_gpu_libcuda_la_SOURCES = \
	tests/gpu/mock_cublas.c tests/gpu/mock_driver.c tests/gpu/mock_driver.h tests/gpu/mock_mapping.c
tests_gpu_libcuda_la_LDFLAGS = -rpath /nowhere -version-info 1
tests_gpu_libcuda_la_LIBADD = $(DEPS_LIBS)

check_PROGRAMS += tests/check-gpu-mock tests/check-gpu
TESTS += tests/check-gpu-mock tests/check-gpu
gpu_tests = tests/gpu/fixture.c tests/gpu/fixture.h tests/gpu/jobs.c tests/gpu/placed.c
tests_check_gpu_mock_SOURCES = $(gpu_tests) tests/gpu/library.c tests/gpu/mocked.c
tests_check_gpu_mock_LDADD = $(test_libs) tests/gpu/libcuda.la
tests_check_gpu_mock_LDFLAGS = -no-install
tests_check_gpu_SOURCES = $(gpu_tests) tests/gpu/real.c
tests_check_gpu_LDADD = $(test_libs)
EXTRA_DIST += tests/gpu/kernels.cu
cli_tests += tests/cli/test_gpu.py
