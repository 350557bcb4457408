core_sources += \
	src/tools/trace/tracer.c \
	src/tools/trace/tracer.h
