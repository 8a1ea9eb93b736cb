#include "cli/traced.h"

static const struct cli_option options[] = {
    {"--json", NULL, OPTION_SWITCH, TRACED_FIELD(lldb.json), "LLDB's JSON, on one line", 'j'},
    {"--pretty-json", NULL, OPTION_SWITCH, TRACED_FIELD(lldb.pretty), "the same, indented", 'J'},
    {"--file", "FILE", OPTION_TEXT, QUERY_FIELD(output), "LLDB's name for --output", 'F'},
    {0},
};

const struct option_group lldb_output_options = {"LLDB's output", options};

const char *traced_table_flag(const struct traced_args *args) {
    const struct weft_table_options *table = &args->query.table;
    const struct {
        const char *name;
        bool is_given;
    } flags[] = {
        {"--format", args->query.format != NULL}, {"--where", table->where != NULL},
        {"--metric", table->metrics != NULL},     {"--sort", table->sort != NULL},
        {"--limit", table->limit != UNKNOWN},     {"--columns", table->columns != NULL},
        {"--depth", table->depth != 0},
    };
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        if (flags[i].is_given)
            return flags[i].name;
    }
    return NULL;
}

static struct weft_error *write_dump(const struct weft_trace *trace,
                                     const struct invocation *invocation, FILE *file,
                                     const void *context) {
    const struct traced_args *args = invocation->args;
    lldb_dumper *const *dump = context;
    return (*dump)(trace, &args->query.table, &args->lldb, file);
}

struct weft_error *traced_dump(struct invocation *invocation, lldb_dumper *dump) {
    const char *flag = traced_table_flag(invocation->args);
    if (flag)
        return error_usage("for the table as JSON, give --format json alone",
                           "%s shapes the table, and LLDB's layout was asked for", flag);
    return query_write(invocation, write_dump, &dump);
}
