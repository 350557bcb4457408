core_sources += \
	src/plan/bases.c \
	src/plan/clock.c \
	src/plan/formats.c \
	src/plan/library.c \
	src/plan/parts.c \
	src/plan/plan.c \
	src/plan/policy.c \
	src/plan/reach.c \
	src/plan/retry.c \
	src/plan/typing.c \
	src/plan/webs.c
