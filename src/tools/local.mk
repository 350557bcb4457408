core_sources += \
	
