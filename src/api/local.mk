# The program links this too, so that it stays one file that can be copied.
noinst_LTLIBRARIES += libapi.la
libapi_la_SOURCES = src/api/answers.c src/api/arguments.c src/api/check.c src/api/check.h src/api/dispatch.c \
	src/api/environment.c src/api/environment.h

include_HEADERS = src/fpverify.h
lib_LTLIBRARIES = libfpverify.la
libfpverify_la_SOURCES =
libfpverify_la_LIBADD = libapi.la libcore.la
# Hidden visibility leaves the header's functions, and the locks of OpenMP, which the pattern removes.
libfpverify_la_LDFLAGS = -version-info 0:0:0 -no-undefined -export-symbols-regex '^fpv_'

pkgconfigdir = $(libdir)/pkgconfig
nodist_pkgconfig_DATA = fpverify.pc
EXTRA_DIST += src/api/fpverify.pc.in
CLEANFILES += fpverify.pc

# Made anew each time, since `make install prefix=...` may move the library.
.PHONY: fpverify.pc
fpverify.pc: src/api/fpverify.pc.in
	@rm -f $@ && sed -e 's|@prefix[@]|$(prefix)|' -e 's|@libdir[@]|$(libdir)|' -e 's|@includedir[@]|$(includedir)|' \
	    -e 's|@VERSION[@]|$(VERSION)|' $(top_srcdir)/src/api/fpverify.pc.in >$@

check_PROGRAMS += tests/check-api
TESTS += tests/check-api
tests_check_api_SOURCES = tests/api/library.c tests/api/typed.c
EXTRA_DIST += tests/api/kernels.cu
tests_check_api_LDADD = tests/libsupport.la libapi.la libcore.la $(CHECK_LIBS)
cli_tests += tests/cli/test_install.py

dist_doc_DATA += doc/library.md
