core_sources += \
	src/emu/tensor/architectures.c \
	src/emu/tensor/layout.c \
	src/emu/tensor/mma.c \
	src/emu/tensor/moves.c \
	src/emu/tensor/scramble.c
simd_sources += src/emu/tensor/adder.c src/emu/tensor/integers.c
dist_doc_DATA += doc/tensor-cores.md
