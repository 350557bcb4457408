#pragma once

#include "command/request.h"

typedef struct {
    const char *usage, *summary;
    const char *details; /* NULL, or lines that follow the options */
    const char *examples;
} FpvHelpPage;

extern const FpvHelpPage fpv_help_pages[FPV_COMMAND_COUNT];

/* What --help prints for the request's command, or for the program if it has none. The caller frees it. */
char *fpv_request_help(const FpvRequest *request);

/* A text of these tables or of the options', with lists for @TYPES@ and @FLOATS@. It is never freed. */
const char *fpv_help_expand(const char *text);
