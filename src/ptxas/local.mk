core_sources += \
	src/ptxas/absorb.c \
	src/ptxas/changes.h \
	src/ptxas/contraction.c \
	src/ptxas/contraction.h \
	src/ptxas/factors.c \
	src/ptxas/faults.c \
	src/ptxas/flushing.c \
	src/ptxas/folding.c \
	src/ptxas/fusion.c \
	src/ptxas/fusion.h \
	src/ptxas/line_table.c \
	src/ptxas/line_table.h \
	src/ptxas/nan_bits.c \
	src/ptxas/placement.c \
	src/ptxas/placement.h \
	src/ptxas/sass.c \
	src/ptxas/sass.h \
	src/ptxas/scaling.c \
	src/ptxas/values.c \
	src/ptxas/values.h
