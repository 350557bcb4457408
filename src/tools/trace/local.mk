core_sources += \
	src/tools/trace/tracer.c
