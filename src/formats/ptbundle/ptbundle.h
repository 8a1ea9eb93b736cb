/// LLDB's trace bundles: a JSON description, Intel PT streams, switch records and modules.
#pragma once

#include "formats/format.h"

extern const struct format ptbundle_format;
