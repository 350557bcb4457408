core_sources += \
	src/truth/derived.c \
	src/truth/growth.c \
	src/truth/ladder.c \
	src/truth/reference.c \
	src/truth/replay.c
