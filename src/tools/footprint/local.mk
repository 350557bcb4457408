core_sources += src/tools/footprint/footprint.c
