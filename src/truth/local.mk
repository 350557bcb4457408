core_sources += \
	src/truth/options.h
