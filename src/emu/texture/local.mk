core_sources += src/tools/reals/texture.c src/tools/reals/texture_axis.c
core_sources += \
	src/emu/texture/filter.c \
	src/emu/texture/reader.c \
	src/emu/texture/sample.c \
	src/emu/texture/surface.c

cli_tests += tests/cli/test_textures.py
EXTRA_DIST += tests/texture/kernels.cu
