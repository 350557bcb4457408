core_sources += \
	src/tools/trace/tap.c \
	src/tools/trace/tracer.c
