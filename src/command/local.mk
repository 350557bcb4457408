core_sources += \
	src/command/arrays.c \
	src/command/command.c \
	src/command/command.h \
	src/command/device.c \
	src/command/help.c \
	src/command/help.h \
	src/command/job.c \
	src/command/list.c \
	src/command/option.c \
	src/command/option.h \
	src/command/outputs.c \
	src/command/outputs.h \
	src/command/parse.c \
	src/command/pipeline.c \
	src/command/pipeline.h \
	src/command/request.c \
	src/command/request.h \
	src/command/spec.c \
	src/command/spec.h

cli_tests += tests/cli/test_files.py
