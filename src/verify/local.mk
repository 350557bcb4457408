core_sources += \
	src/verify/beside_sample.c \
	src/verify/execute.c \
	src/verify/faults.c \
	src/verify/figures.c \
	src/verify/foreign_floats.c \
	src/verify/fragments.c src/verify/fragments.h \
	src/verify/given.c src/verify/given.h \
	src/verify/inspect.c \
	src/verify/link.c \
	src/verify/other_code.c src/verify/other_code.h \
	src/verify/other_orders.c \
	src/verify/own_nans.c \
	src/verify/probe.c src/verify/probe.h \
	src/verify/provenance.c \
	src/verify/retype.c \
	src/verify/save.c \
	src/verify/stages.h \
	src/verify/steps.c src/verify/steps.h \
	src/verify/truth.c \
	src/verify/unset.c \
	src/verify/unwritten.c \
	src/verify/variables.c \
	src/verify/verify.c src/verify/verify.h
