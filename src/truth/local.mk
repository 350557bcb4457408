core_sources += \
	src/truth/derived.c \
	src/truth/options.h \
	src/truth/reference.c \
	src/truth/reference.h \
	src/truth/replay.c \
	src/truth/replay.h
