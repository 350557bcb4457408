core_sources += \
	src/emu/texture/filter.c \
	src/emu/texture/reader.c \
	src/emu/texture/sample.c \
	src/emu/texture/surface.c

check_PROGRAMS += tests/check-texture tests/check-texture-gpu
TESTS += tests/check-texture tests/check-texture-gpu
tests_check_texture_SOURCES = tests/texture/forms.c tests/texture/forms.h tests/texture/recorded.c
tests_check_texture_LDADD = $(test_libs)
tests_check_texture_gpu_SOURCES = tests/texture/forms.c tests/texture/forms.h tests/texture/on_gpu.c tests/gpu/real.c
tests_check_texture_gpu_LDADD = $(test_libs)
dist_doc_DATA += doc/textures.md doc/printf-and-malloc.md
cli_tests += tests/cli/test_textures.py
EXTRA_DIST += tests/texture/hopper.txt tests/texture/kernels.cu tests/texture/lookups.cu
