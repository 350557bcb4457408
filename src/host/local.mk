core_sources += \
	src/host/blas.c \
	src/host/image.c \
	src/host/link.c \
	src/host/locate.c \
	src/host/needs.c \
	src/host/process.c \
	src/host/program.c \
	src/host/project.c \
	src/host/stand_in.c \
	src/host/tag.c \
	src/host/tool.c \
	src/host/toolkit.c \
	src/host/words.c

cli_tests += tests/cli/test_program_build.py
EXTRA_DIST += tests/programs/project
dist_doc_DATA += doc/build-and-exec.md
