/// A perf.data whose samples lie in several real libraries, in a kernel and in its modules.
#pragma once

#include "base/base.h"

/// Builds the libraries with debug information, and writes "kallsyms" and the trace into the
/// scratch folder. Each library has a function `outer`, into which `inner` is inlined. A sample
/// in the kernel has such a function as its caller, and every sample ends an execution.
const char *modules_example(size_t samples);
