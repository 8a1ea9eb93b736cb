/// Saves an Intel PT trace as a bundle that LLDB loads. Of the selection, only whole processes
/// count.
#pragma once

#include "export/export.h"

/// The compact one keeps only the switches of the saved processes, and the CPUs on which they ran.
extern const struct export_format bundle_export, compact_bundle_export;
