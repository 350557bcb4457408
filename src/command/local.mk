core_sources += \
	src/command/app.c \
	src/command/architectures.c \
	src/command/arrays.c \
	src/command/command.c \
	src/command/device.c \
	src/command/guess.c \
	src/command/guess_text.c \
	src/command/help.c \
	src/command/job.c \
	src/command/list.c \
	src/command/map_spec.c \
	src/command/option.c \
	src/command/outputs.c \
	src/command/parse.c \
	src/command/pipeline.c \
	src/command/request.c \
	src/command/spec.c \
	src/command/texture_spec.c

cli_tests += tests/cli/test_files.py tests/cli/test_names.py
EXTRA_DIST += tests/cli/declared.cu
