core_sources += \
	src/base/crew.c \
	src/base/demangle.c \
	src/base/error.c \
	src/base/file.c \
	src/base/interrupt.c \
	src/base/ledger.c \
	src/base/memory_cap.c \
	src/base/nearest.c \
	src/base/path.c \
	src/base/simd.c \
	src/base/spans.c
