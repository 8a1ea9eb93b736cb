/// Runs the program with little memory and time.
#pragma once

#include "support/scratch.h"
#include "support/test.h"

/// Runs weft in the scratch folder with at most `mib` of address space and 10 seconds of CPU time.
/// AddressSanitizer needs far more of both, so under it there is only a longer limit on time.
/// A program that waits for ever is ended after two minutes.
static inline struct shell_result run_capped(unsigned mib, const char *arguments) {
#ifdef UNDER_ADDRESS_SANITIZER
    const char *limits = "ulimit -t 100; :";
#else
    const char *limits = "ulimit -t 10; ulimit -v";
#endif
    return scratch_shell("%s %u; PERF_BUILDID_DIR=none timeout 120 \"$WEFT_BUILD_DIR/weft\" %s",
                         limits, mib << 10, arguments);
}
