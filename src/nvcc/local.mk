core_sources += \
	src/nvcc/arch.c \
	src/nvcc/build.c \
	src/nvcc/cache.c \
	src/nvcc/code.c \
	src/nvcc/flags.c \
	src/nvcc/headers.c \
	src/nvcc/host_code.c \
	src/nvcc/host_headers.c \
	src/nvcc/includes.c \
	src/nvcc/nvcc.c \
	src/nvcc/omissions.c \
	src/nvcc/outline.c \
	src/nvcc/preprocessed.c \
	src/nvcc/source.c \
	src/nvcc/stubs.c \
	src/nvcc/targets.c \
	src/nvcc/translate.c \
	src/nvcc/words.c \
	src/nvcc/workspace.c
