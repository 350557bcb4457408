cli_tests += tests/cli/test_program_blas.py
EXTRA_DIST += tests/programs/blas.cpp tests/programs/blas.h tests/programs/blas_products.h

runtime_files += \
	src/runtime/cublas/call.c \
	src/runtime/cublas/call.h \
	src/runtime/cublas/cublas_algebra.cuh \
	src/runtime/cublas/cublas_kernels.cu \
	src/runtime/cublas/handle.c \
	src/runtime/cublas/products.c \
	src/runtime/cublas/routines.c \
	src/runtime/cublas/routines.def \
	src/runtime/cublas/transfer.c
