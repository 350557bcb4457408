core_sources += \
	src/emu/ops/atomic.c \
	src/emu/ops/choose.c \
	src/emu/ops/collective.c \
	src/emu/ops/compare.c \
	src/emu/ops/convert.c \
	src/emu/ops/floating.c \
	src/emu/ops/integer.c \
	src/emu/ops/mbarrier.c \
	src/emu/ops/move.c
simd_sources += \
	src/emu/ops/vector_compare.c \
	src/emu/ops/vector_float.c \
	src/emu/ops/vector_integer.c \
	src/emu/ops/vector_memory.c \
	src/emu/ops/vector_narrow.c
