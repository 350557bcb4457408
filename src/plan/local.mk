core_sources += \
	src/plan/formats.c \
	src/plan/graph.c \
	src/plan/graph.h \
	src/plan/library.c \
	src/plan/parts.c \
	src/plan/plan.h \
	src/plan/plan_sums.c \
	src/plan/policy.c \
	src/plan/reach.c \
	src/plan/retry.c \
	src/plan/typing.c \
	src/plan/webs.c
