core_sources += \
	src/emu/tensor/dot.c \
	src/emu/tensor/layout.c \
	src/emu/tensor/mma.c \
	src/emu/tensor/moves.c \
	src/emu/tensor/scramble.c
dist_doc_DATA += doc/tensor-cores.md
