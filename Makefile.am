# One makefile. Each folder lists its own sources in a local.mk, by adding to the variables below.
ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/src -I$(top_srcdir) -I$(top_builddir) $(DEPS_CFLAGS)
# The error-free transforms need every operation rounded as written: -ffp-contract=off.
AM_CFLAGS = -std=gnu11 -ffp-contract=off -fno-math-errno -fvisibility=hidden $(OPENMP_CFLAGS) \
	-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wundef -Wvla \
	-Wwrite-strings -Wpointer-arith $(WERROR_CFLAGS) $(SANITIZER_FLAGS)

# Everything but the public interface and the command line.
core_sources =
# Compiled once per instruction set: see src/base/simd.h.
simd_sources =

noinst_LTLIBRARIES = libcore.la libbaseline.la libavx2.la libavx512.la
bin_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
TESTS =
cli_tests =
BUILT_SOURCES =
CLEANFILES =
dist_doc_DATA =
EXTRA_DIST = CHANGELOG.md LICENSE quickstart ruff.toml

libcore_la_SOURCES = $(core_sources)
libcore_la_LIBADD = libbaseline.la libavx2.la libavx512.la $(DEPS_LIBS) -ldl -lm

libbaseline_la_SOURCES = $(simd_sources)
libbaseline_la_CFLAGS = $(AM_CFLAGS) -DFPV_SIMD_SUFFIX=baseline
libavx2_la_SOURCES = $(simd_sources)
libavx2_la_CFLAGS = $(AM_CFLAGS) -DFPV_SIMD_SUFFIX=avx2 $(AVX2_CFLAGS)
libavx512_la_SOURCES = $(simd_sources)
libavx512_la_CFLAGS = $(AM_CFLAGS) -DFPV_SIMD_SUFFIX=avx512 $(AVX512_CFLAGS)
# After the user's CFLAGS, whose default -O2 leaves the lane loops scalar.
$(libavx2_la_OBJECTS) $(libavx512_la_OBJECTS): override CFLAGS += $(VECTOR_CFLAGS)

include tests/support/local.mk
include src/base/local.mk
include src/num/local.mk
include src/real/local.mk
include src/array/local.mk
include src/ir/local.mk
include src/optimise/local.mk
include src/plan/local.mk
include src/ptx/local.mk
include src/nvcc/local.mk
include src/ptxas/local.mk
include src/compile/local.mk
include src/device/local.mk
include src/job/local.mk
include src/emu/local.mk
include src/emu/ops/local.mk
include src/emu/approx/local.mk
include src/emu/tensor/local.mk
include src/emu/texture/local.mk
include src/tools/memcheck/local.mk
include src/tools/reals/local.mk
include src/tools/trace/local.mk
include src/tools/footprint/local.mk
include src/truth/local.mk
include src/inlined/local.mk
include src/gpu/local.mk
include src/measure/local.mk
include src/result/local.mk
include src/verify/local.mk
include kernels/local.mk
include reference/local.mk
include src/builtin/local.mk
include src/explain/local.mk
include src/sweep/local.mk
include src/runtime/local.mk
include src/host/local.mk
include src/app/local.mk
include src/report/local.mk
include src/command/local.mk
include src/suite/local.mk
include src/api/local.mk
include src/cli/local.mk
include bench/local.mk
include data/local.mk
include tools/local.mk
include tests/cli/local.mk

dist_doc_DATA += doc/architecture.md
cli_tests += tests/cli/test_layers.py

# Headers and tables are in no list: the compiler finds out what depends on them.
dist-hook:
	cd $(top_srcdir) && find src -name '*.h' -o -name '*.def' | xargs cp -n --parents -t '$(abs_top_builddir)/$(distdir)'

# What .ci/run gives clang-tidy. Vector code is read as its AVX-512 build.
.PHONY: tidy-flags
tidy-flags:
	@echo -DPACKAGE_VERSION=\"$(VERSION)\" -D_GNU_SOURCE -I$(abs_top_srcdir)/src -I$(abs_top_srcdir) -I$(abs_top_builddir) $(DEPS_CFLAGS) \
		-std=gnu11 -fopenmp -DFPV_SIMD_SUFFIX=avx512 $(AVX512_CFLAGS) $(cuda_header_flags)
