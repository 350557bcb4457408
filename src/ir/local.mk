core_sources += \
	src/ir/emit.c \
	src/ir/flat.c \
	src/ir/graph.c \
	src/ir/liveness.c \
	src/ir/opcode.c \
	src/ir/program.c \
	src/ir/remote.c \
	src/ir/tensor_map.c
