core_sources += \
	src/tools/memcheck/aliasing.c \
	src/tools/memcheck/awaited.c \
	src/tools/memcheck/blocks.c \
	src/tools/memcheck/channel.c \
	src/tools/memcheck/checker.c \
	src/tools/memcheck/chunks.c \
	src/tools/memcheck/copies.c \
	src/tools/memcheck/describe.c \
	src/tools/memcheck/draws.c \
	src/tools/memcheck/fault.c \
	src/tools/memcheck/flights.c \
	src/tools/memcheck/garbage.c \
	src/tools/memcheck/knowledge.c \
	src/tools/memcheck/heap.c \
	src/tools/memcheck/masks.c \
	src/tools/memcheck/ordering.c \
	src/tools/memcheck/race.c \
	src/tools/memcheck/regions.c \
	src/tools/memcheck/visits.c \
	src/tools/memcheck/watch.c
cli_tests += tests/cli/test_faults.py tests/cli/test_tickets.py tests/cli/test_unset.py
EXTRA_DIST += tests/cli/faults.cu tests/cli/masks.cu tests/cli/ordering.cu tests/cli/tickets.cu \
	tests/cli/unset.cu
dist_doc_DATA += doc/races.md
