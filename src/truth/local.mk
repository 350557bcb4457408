core_sources += \
	src/truth/derived.c \
	src/truth/reference.c \
	src/truth/replay.c
