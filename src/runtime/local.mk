# What runs in an application's host. It is compiled there and then: see src/host/stand_in.c.
runtime_files = \
	src/runtime/library.h \
	src/runtime/protocol.h

# The stand-in for cuBLAS adds its own.
include src/runtime/cublas/local.mk

EXTRA_DIST += $(runtime_files)
