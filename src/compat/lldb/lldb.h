/// Intel PT in the layouts of LLDB's `thread trace dump` commands (docs/intel-pt.md).
#pragma once

#include "model/trace.h"

struct lldb_options {
    bool json, pretty; ///< `pretty` implies `json`.
    bool raw, kind, timestamps, tsc;
};

/// Each writes about the selected threads, in turn, and flushes `file`.
typedef struct weft_error *lldb_dumper(const struct weft_trace *trace,
                                       const struct weft_table_options *selection,
                                       const struct lldb_options *options, FILE *file);

MUST_CHECK lldb_dumper lldb_dump_instructions, lldb_dump_info, lldb_dump_calls;
