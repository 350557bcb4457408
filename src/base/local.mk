core_sources += \
	src/base/clock.h \
	src/base/crew.c \
	src/base/crew.h \
	src/base/demangle.c \
	src/base/demangle.h \
	src/base/each.h \
	src/base/error.c \
	src/base/error.h \
	src/base/file.c \
	src/base/file.h \
	src/base/lanes.h \
	src/base/ledger.c \
	src/base/ledger.h \
	src/base/memory_cap.c \
	src/base/memory_cap.h \
	src/base/mpfr_range.h \
	src/base/nearest.c \
	src/base/nearest.h \
	src/base/path.c \
	src/base/path.h \
	src/base/progress.h \
	src/base/simd.c \
	src/base/simd.h \
	src/base/threads.h
