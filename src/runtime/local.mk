core_sources += src/runtime/files.c

# What runs in an application's host. It is compiled there and then: see src/host/stand_in.c.
runtime_files = \
	src/runtime/fatbin.h \
	src/runtime/library.h \
	src/runtime/print_errors.c \
	src/runtime/protocol.h
include src/runtime/cudart/local.mk
include src/runtime/cublas/local.mk
EXTRA_DIST += $(runtime_files)

src/runtime/files.inc: $(runtime_files)
	$(AM_V_GEN)$(MKDIR_P) src/runtime && for file in $(runtime_files); do \
		echo "{ \"$${file#src/}\"," && \
		sed -e 's/[\\"?]/\\&/g' -e 's/.*/"&\\n"/' "$(srcdir)/$$file" && echo "}," || exit 1; \
	done > $@.tmp && mv $@.tmp $@
src/runtime/files.lo: src/runtime/files.inc
BUILT_SOURCES += src/runtime/files.inc
CLEANFILES += src/runtime/files.inc

# For the shell: the toolkit's headers, as nvcc finds them. Empty without one.
cuda_header_flags = $$(PATH="$$PATH:/usr/local/cuda/bin:$(abs_top_builddir)/cuda/bin" \
	"$${FPVERIFY_NVCC:-nvcc}" --dryrun -c -x c /dev/null 2>&1 | sed -n 's/^.. INCLUDES="-I\([^"]*\)".*/-isystem \1/p')

# A user's build of them is silent, so their warnings are sought here. cuBLAS declares some routines only to C++.
check_runtime_folder = printf '\043include "%s"\n' "$(abs_top_srcdir)"/src/runtime/$$folder/*.c | \
	$(CC) $(AM_CPPFLAGS) $(AM_CFLAGS) $$headers -fsyntax-only -x c -
check-local: check-runtime-warnings
.PHONY: check-runtime-warnings
check-runtime-warnings:
	$(AM_V_at)headers="$(cuda_header_flags)" folder=cudart; test -z "$$headers" || $(check_runtime_folder)
	$(AM_V_at)headers="$(cuda_header_flags)" folder=cublas; test ! -f "$${headers#* }/cublas_v2.h" || \
		$(check_runtime_folder) -Wno-missing-prototypes

dist_doc_DATA += doc/runtime.md
cli_tests += tests/cli/test_program_runtime.py
EXTRA_DIST += tests/programs/runtime
