/// What the commands for Intel PT share: each writes either a table or one of LLDB's layouts.
#pragma once

#include "cli/query.h"
#include "compat/lldb/lldb.h"

struct traced_args {
    struct query_args query;
    struct lldb_options lldb;
    bool all, info, segments;
};

#define TRACED_FIELD(field) offsetof(struct traced_args, field)

/// --json, --pretty-json and --file.
extern const struct option_group lldb_output_options;

/// The first flag that only a table can follow, or NULL.
const char *traced_table_flag(const struct traced_args *args);

/// Reads the trace and writes the dump.
MUST_CHECK struct weft_error *traced_dump(struct invocation *invocation, lldb_dumper *dump);
