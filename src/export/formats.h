/// The formats that are written as one stream of bytes.
#pragma once

#include "export/export.h"

extern const struct export_format folded_export, pprof_export, firefox_export, perfetto_export,
    callgrind_export;
