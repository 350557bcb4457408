core_sources += \
	src/emu/tensor/architectures.c \
	src/emu/tensor/layout.c \
	src/emu/tensor/mma.c \
	src/emu/tensor/moves.c \
	src/emu/tensor/scramble.c
simd_sources += src/emu/tensor/adder.c src/emu/tensor/integers.c
dist_doc_DATA += doc/tensor-cores.md

check_PROGRAMS += tests/check-products tests/check-products-gpu
TESTS += tests/check-products tests/check-products-gpu
product_forms = tests/tensor/forms.c tests/tensor/forms.h tests/tensor/tiles.c
tests_check_products_SOURCES = $(product_forms) tests/tensor/recorded.c
tests_check_products_LDADD = $(test_libs)
tests_check_products_gpu_SOURCES = $(product_forms) tests/tensor/on_gpu.c tests/gpu/real.c
tests_check_products_gpu_LDADD = $(test_libs)
cli_tests += tests/cli/test_tensor.py
EXTRA_DIST += tests/tensor/hopper.txt tests/tensor/kernels.cu
