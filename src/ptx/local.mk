core_sources += \
	src/ptx/body.c \
	src/ptx/call.c \
	src/ptx/converters.c \
	src/ptx/declaration.c \
	src/ptx/declared.c \
	src/ptx/decode.c \
	src/ptx/decode_alloca.c \
	src/ptx/decode_bulk.c \
	src/ptx/decode_cluster.c \
	src/ptx/decode_matrix.c \
	src/ptx/decode_narrow.c \
	src/ptx/decode_texture.c \
	src/ptx/decode_video.c \
	src/ptx/depot.c \
	src/ptx/descriptors.c \
	src/ptx/dwarf.c \
	src/ptx/dwarf_type.c \
	src/ptx/lexer.c \
	src/ptx/libdevice.c \
	src/ptx/library.c \
	src/ptx/link.c \
	src/ptx/literal.c \
	src/ptx/lower.c \
	src/ptx/mnemonic.c \
	src/ptx/module.c \
	src/ptx/module_query.c \
	src/ptx/names.c \
	src/ptx/operand.c \
	src/ptx/outline.c \
	src/ptx/passed.c \
	src/ptx/signature.c \
	src/ptx/suffixes.c \
	src/ptx/table.c \
	src/ptx/units.c \
	src/ptx/variable.c

check_PROGRAMS += tests/check-ptx
TESTS += tests/check-ptx
tests_check_ptx_LDADD = $(test_libs)
tests_check_ptx_SOURCES = \
	tests/ptx/declared.c tests/ptx/dump.c tests/ptx/dump.h tests/ptx/harness.c tests/ptx/harness.h \
	tests/ptx/link.c tests/ptx/mutate.c tests/ptx/narrow.c tests/ptx/nvcc.c \
	tests/ptx/optimise.c tests/ptx/parse.c tests/ptx/plan.c tests/ptx/random_kernel.c tests/ptx/units.c
cli_tests += tests/cli/test_compilers.py tests/cli/test_conversions.py
dist_doc_DATA += doc/ptx.md
EXTRA_DIST += tests/ptx/instructions.ptx tests/ptx/kernels.cu tests/ptx/compilers/generate.py \
	tests/ptx/compilers/clang_O0.ptx tests/ptx/compilers/clang_O2.ptx tests/ptx/compilers/cupy_horner.ptx \
	tests/ptx/compilers/numba_norm.ptx tests/ptx/compilers/triton_product.ptx \
	tests/ptx/compilers/triton_softmax.ptx
