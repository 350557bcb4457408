core_sources += \
	src/ir/address.h \
	src/ir/emit.c \
	src/ir/emit.h \
	src/ir/flat.c \
	src/ir/flat.h \
	src/ir/graph.c \
	src/ir/graph.h \
	src/ir/liveness.c \
	src/ir/liveness.h \
	src/ir/opcode.c \
	src/ir/opcode.h \
	src/ir/ops.def \
	src/ir/program.c \
	src/ir/program.h
