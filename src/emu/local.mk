core_sources += \
	src/emu/access.c \
	src/emu/barrier.c \
	src/emu/bind.c \
	src/emu/block.c \
	src/emu/bulk/box.c \
	src/emu/bulk/lower.c \
	src/emu/cluster.c \
	src/emu/cues.c \
	src/emu/device.c \
	src/emu/gather.c \
	src/emu/grid.c \
	src/emu/heap.c \
	src/emu/heap_addresses.c \
	src/emu/inner_load.c \
	src/emu/journal.c \
	src/emu/launch.c \
	src/emu/lower.c \
	src/emu/printf.c \
	src/emu/realign.c \
	src/emu/regions.c \
	src/emu/script.c \
	src/emu/slice.c \
	src/emu/undo.c \
	src/emu/waits.c \
	src/emu/warp.c

check_PROGRAMS += tests/check-emu tests/check-tensor-gpu
TESTS += tests/check-emu tests/check-tensor-gpu
emu_harness = tests/emu/harness.c tests/emu/harness.h tests/emu/tiles.c tests/emu/tiles.h
tests_check_emu_SOURCES = $(emu_harness) tests/emu/checker.c tests/emu/control.c tests/emu/tensor.c \
	tests/emu/vector.c
tests_check_emu_LDADD = $(test_libs)
tests_check_tensor_gpu_SOURCES = $(emu_harness) tests/emu/tensor_on_gpu.c tests/gpu/real.c
tests_check_tensor_gpu_LDADD = $(test_libs)
cli_tests += tests/cli/test_repeats.py tests/cli/test_services.py
EXTRA_DIST += \
	tests/cli/services.cu \
	tests/emu/control.cu tests/emu/fragments.cu tests/emu/memory.cu tests/emu/repeats.cu tests/emu/tensor.cu \
	tests/emu/tensor-h100.txt
cli_tests += tests/cli/test_copies.py
EXTRA_DIST += tests/copies/boxes.cu tests/copies/boxes.py tests/copies/pipelines.cu
dist_doc_DATA += doc/copies.md
