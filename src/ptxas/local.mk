core_sources += \
	src/ptxas/absorb.c \
	src/ptxas/absorb.h \
	src/ptxas/contraction.c \
	src/ptxas/contraction.h \
	src/ptxas/factors.c \
	src/ptxas/factors.h \
	src/ptxas/faults.c \
	src/ptxas/faults.h \
	src/ptxas/flushing.c \
	src/ptxas/flushing.h \
	src/ptxas/folding.c \
	src/ptxas/folding.h \
	src/ptxas/fusion.c \
	src/ptxas/fusion.h \
	src/ptxas/line_table.c \
	src/ptxas/line_table.h \
	src/ptxas/nan_bits.c \
	src/ptxas/nan_bits.h \
	src/ptxas/placement.c \
	src/ptxas/placement.h \
	src/ptxas/sass.c \
	src/ptxas/sass.h \
	src/ptxas/scaling.c \
	src/ptxas/scaling.h \
	src/ptxas/values.c \
	src/ptxas/values.h
