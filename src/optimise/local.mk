core_sources += \
	src/optimise/addressing.c \
	src/optimise/allocate.c \
	src/optimise/analyse.c \
	src/optimise/dead.c \
	src/optimise/fold.c \
	src/optimise/graph.c \
	src/optimise/identities.c \
	src/optimise/inline.c \
	src/optimise/layout.c \
	src/optimise/optimise.c \
	src/optimise/pointers.c \
	src/optimise/promote.c \
	src/optimise/rename.c \
	src/optimise/shape.c \
	src/optimise/shuffles.c \
	src/optimise/simplify.c \
	src/optimise/unroll.c \
	src/optimise/unset.c
