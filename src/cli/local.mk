bin_PROGRAMS += fpverify
fpverify_SOURCES = src/cli/main.c src/cli/memory_guard.c src/cli/memory_guard.h src/cli/meter.c src/cli/meter.h
fpverify_LDADD = libapi.la libcore.la

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = src/cli/completion/fpverify

noinst_PROGRAMS = src/cli/manual
src_cli_manual_SOURCES = src/cli/manual.c
src_cli_manual_LDADD = libcore.la
nodist_man1_MANS = fpverify.1
EXTRA_DIST += src/cli/fpverify.1.in
CLEANFILES += fpverify.1

fpverify.1: src/cli/fpverify.1.in src/cli/manual$(EXEEXT)
	$(AM_V_GEN)src/cli/manual >$@.part && sed -e 's|@docdir[@]|$(docdir)|' \
	    -e '/options go here/r $@.part' $(top_srcdir)/src/cli/fpverify.1.in >$@ && rm $@.part

cli_tests += tests/cli/test_cases.py tests/cli/test_docs.py tests/cli/test_pipeline.py tests/cli/test_run.py \
	tests/cli/test_usage.py tests/cli/test_memory.py
EXTRA_DIST += tests/cli/jobs.cu tests/cli/oracle.py

dist_doc_DATA += doc/getting-started.md doc/own-kernel.md doc/results.md
docexamplesdir = $(docdir)/examples
dist_docexamples_DATA = doc/examples/check_saxpy.c doc/examples/heat.args doc/examples/heat.cu \
	doc/examples/plate.args doc/examples/plate.cu doc/examples/saxpy.cu doc/examples/spread.cu
