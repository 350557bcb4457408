# Built with the tests, so that it keeps up with the source.
check_PROGRAMS += bench/timer
bench_timer_SOURCES = bench/timer.c
bench_timer_LDADD = libcore.la
CLEANFILES += bench/peer-timer
EXTRA_DIST += bench/bench.py bench/program.cu bench/simulation.cu bench/tools.py bench/warpgroup.cu bench/peer/peer.c

# `make bench ROWS='product stencil'` times those rows alone.
.PHONY: bench
bench: fpverify$(EXEEXT) bench/timer$(EXEEXT)
	@FPV_BUILD_DIR='$(abs_top_builddir)' CC='$(CC)' python3 -B $(srcdir)/bench/bench.py $(ROWS)
dist_doc_DATA += doc/speed.md
