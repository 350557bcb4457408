core_sources += \
	src/emu/approx/approx.c \
	src/emu/approx/tables.c \
	src/emu/approx/unit.c

EXTRA_PROGRAMS += tools/approx/compare
tools_approx_compare_SOURCES = tools/approx/compare.c tools/approx/model.h tools/approx/probe.h
tools_approx_compare_LDADD = libcore.la
CLEANFILES += tools/approx/compare
EXTRA_DIST += tools/approx/fit.py tools/approx/record.cu

check_PROGRAMS += tests/check-approx
TESTS += tests/check-approx
tests_check_approx_SOURCES = tests/approx/models.c
tests_check_approx_LDADD = $(test_libs)
EXTRA_DIST += tests/approx/h100-checksums.txt
dist_doc_DATA += doc/hardware.md
