
core_sources += \
	src/app/argument_text.c \
	src/app/export.c
