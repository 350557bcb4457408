core_sources += \
	src/tools/slots.h
