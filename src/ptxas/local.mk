core_sources += \
	src/ptxas/absorb.c \
	src/ptxas/contraction.c \
	src/ptxas/factors.c \
	src/ptxas/faults.c \
	src/ptxas/flushing.c \
	src/ptxas/folding.c \
	src/ptxas/fusion.c \
	src/ptxas/line_table.c \
	src/ptxas/lineage.c \
	src/ptxas/nan_bits.c \
	src/ptxas/nan_order.c \
	src/ptxas/nan_reads.c \
	src/ptxas/placement.c \
	src/ptxas/sass.c \
	src/ptxas/scaling.c \
	src/ptxas/values.c \
	src/ptxas/writers.c
