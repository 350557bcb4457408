/* What a request is to write, checked before any work is done, on the request's own ledger. */
#pragma once

#include "command/request.h"

/* Lists the outputs, and removes the older reports among them. Fails if one cannot or must not be written.
 * The caller has entered that ledger. */
bool fpv_request_prepare_outputs(const FpvRequest *request, GError **error);

/* Removes each report that the request was to replace, which would pass for the outcome of a run that has
 * none. Inputs and all other files stay. The request may be one that was refused. */
void fpv_request_withdraw_reports(const FpvRequest *request);

/* Whether a file starts as a report, a plot or a saved array does, and so is no code. */
bool fpv_is_own_output(GBytes *contents);
