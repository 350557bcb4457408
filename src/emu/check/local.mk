core_sources += \
	src/emu/check/aliasing.c \
	src/emu/check/channel.c \
	src/emu/check/channel.h \
	src/emu/check/checker.c \
	src/emu/check/checker.h \
	src/emu/check/copies.c \
	src/emu/check/describe.c \
	src/emu/check/fault.c \
	src/emu/check/garbage.c \
	src/emu/check/garbage.h \
	src/emu/check/hooks.h \
	src/emu/check/masks.c \
	src/emu/check/ordering.c \
	src/emu/check/race.c \
	src/emu/check/state.h \
	src/emu/check/storage.c \
	src/emu/check/watch.c
cli_tests += tests/cli/test_faults.py tests/cli/test_unset.py
EXTRA_DIST += tests/cli/faults.cu tests/cli/masks.cu tests/cli/ordering.cu tests/cli/unset.cu
