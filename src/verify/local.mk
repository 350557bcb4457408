core_sources += \
	src/verify/beside_sample.c \
	src/verify/exact.c \
	src/verify/execute.c \
	src/verify/faults.c \
	src/verify/figures.c \
	src/verify/foreign_floats.c \
	src/verify/fragments.c \
	src/verify/given.c \
	src/verify/inspect.c \
	src/verify/link.c \
	src/verify/only.c \
	src/verify/order_dependence.c \
	src/verify/other_code.c \
	src/verify/other_orders.c \
	src/verify/outputs.c \
	src/verify/own_nans.c \
	src/verify/printing.c \
	src/verify/probe.c \
	src/verify/provenance.c \
	src/verify/retype.c \
	src/verify/save.c \
	src/verify/steps.c \
	src/verify/tensor_maps.c \
	src/verify/unset.c \
	src/verify/unwritten.c \
	src/verify/variables.c \
	src/verify/verify.c
