/// The way from the command line to a written export.
#pragma once

#include "cli/query.h"
#include "export/export.h"

/// Reads the trace and writes `path`. It fills in the selection and the callbacks of `how`.
MUST_CHECK struct weft_error *exporting_run(struct invocation *invocation,
                                            const struct export_format *format, const char *path,
                                            struct weft_export_options how);
