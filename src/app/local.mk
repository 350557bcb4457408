core_sources += \
	src/app/app.c \
	src/app/argument_text.c \
	src/app/carry.c \
	src/app/code.c \
	src/app/constants.c \
	src/app/course.c \
	src/app/examine.c \
	src/app/export.c \
	src/app/figures.c \
	src/app/findings.c \
	src/app/heap.c \
	src/app/input.c \
	src/app/job.c \
	src/app/launch.c \
	src/app/memory.c \
	src/app/mirror.c \
	src/app/order.c \
	src/app/portions.c \
	src/app/races.c \
	src/app/reach.c \
	src/app/refusals.c \
	src/app/rehearse.c \
	src/app/reorder.c \
	src/app/repeats.c \
	src/app/screen.c \
	src/app/serve.c \
	src/app/summary.c \
	src/app/transfers.c \
	src/app/unset.c \
	src/app/worst.c


cli_tests += tests/cli/test_program_export.py tests/cli/test_program_launches.py tests/cli/test_program_verdicts.py
EXTRA_DIST += tests/programs/exported.cu tests/programs/launches.cu tests/programs/verdicts.cu
dist_doc_DATA += doc/programs.md
