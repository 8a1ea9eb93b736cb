#include "cli/command.h"
#include "cli/output.h"
#include "record/catalog.h"
#include "record/kernel.h"
#include "table/cell.h"

struct events_args {
    const char *format, *output;
};

static const struct cli_option options[] = {
    {"--format", "FORMAT", OPTION_TEXT, offsetof(struct events_args, format), "text or json",
     .words = "text json"},
    {"--output", "FILE", OPTION_TEXT, offsetof(struct events_args, output),
     "write to FILE, in the format of its ending", 'o'},
    {0},
};

static const struct option_group output_group = {"Output", options};
static const struct option_group *const groups[] = {&output_group, NULL};

static const struct example examples[] = {
    {"weft events", "see what a recording would hold, and what is in the way"},
    {"weft events miss", "find events by a part of their name, the CPU vendor's too"},
    {"weft events 'sched:*'", "list the scheduler's tracepoints"},
    {0},
};

/// `offset` is that of a string in the entry.
static struct weft_cell get_entry_field(void *data, uint32_t row, size_t offset) {
    const struct catalog *catalog = data;
    const char *text = NULL;
    memcpy(&text, (const char *)&catalog->entries.items[row] + offset, sizeof text);
    return cell_text(text);
}

static const struct column entry_columns[] = {
    {"name", WEFT_TEXT, UNIT_NONE, "as -e and --counters take it", get_entry_field,
     offsetof(struct catalog_entry, name)},
    {"kind", WEFT_TEXT, UNIT_NONE, "where the name comes from", get_entry_field,
     offsetof(struct catalog_entry, kind)},
    {"available", WEFT_TEXT, UNIT_NONE, "whether this user can count it", get_entry_field,
     offsetof(struct catalog_entry, status)},
};

static struct weft_cell get_plan_field(void *data, uint32_t row, size_t index) {
    const struct catalog *catalog = data;
    const char *const fields[] = {catalog->mode, catalog->counters.data, catalog->sampler};
    return row == 0 ? cell_text(fields[index]) : cell_null();
}

static const struct column plan_columns[] = {
    {"mode", WEFT_TEXT, UNIT_NONE, "how threads are followed", get_plan_field, 0},
    {"counters", WEFT_TEXT, UNIT_NONE, "what each execution gets", get_plan_field, 1},
    {"sampler", WEFT_TEXT, UNIT_NONE, "what takes the samples", get_plan_field, 2},
};

static struct weft_error *make_document(struct catalog *catalog, struct document *document) {
    struct weft_table *table = NULL;
    TRY(table_create(catalog, NULL, catalog->entries.count, &table));
    TRY(document_add_table(document, SECTION_ROWS, "events", "Events", table));
    TRY(table_add_columns(table, entry_columns, COUNT_OF(entry_columns)));

    TRY(table_create(catalog, NULL, 1, &table));
    TRY(document_add_table(document, SECTION_FIELDS, "record",
                           catalog->mode ? "What 'weft record' would do" : NULL, table));
    TRY(table_add_columns(table, plan_columns, COUNT_OF(plan_columns)));

    TRY(document_add_lines(document, "obstacles", "In the way"));
    for (size_t i = 0; warnings_get(&catalog->obstacles, i); i++)
        TRY(document_printf(document, "%s", warnings_get(&catalog->obstacles, i)->message));
    return NULL;
}

static struct weft_error *run_events(struct invocation *invocation) {
    const struct events_args *args = invocation->args;
    const char *pattern = invocation->operands.count ? invocation->operands.items[0] : NULL;
    AUTO(output_close) struct output output = {0};
    TRY(output_open(&output, args->output, args->format));
    AUTO(catalog_free) struct catalog catalog = {0};
    TRY(catalog_make(&catalog, pattern, &kernel_prober, ""));
    if (pattern && !catalog.entries.count)
        return error_create(
            WEFT_ERROR_NO_DATA,
            &(struct error_context){.remedy = "'weft events' alone says what is in the way"},
            "no event matches '%s'", pattern);
    AUTO(document_free) struct document document = {0};
    TRY(make_document(&catalog, &document));
    return output_finish(&output, document_write(&document, &output.style, output.file));
}

const struct command events_command = {
    .name = "events",
    .summary = "what this machine can count, and what is in the way",
    .description = "Tries each event, and lists those that this machine has. It says how 'weft "
                   "record' would work here, and for each obstacle, what would remove it. With a "
                   "PATTERN, which is a part of a name or a glob, it also looks among tracepoints "
                   "and the CPU vendor's events.",
    .operands = "[PATTERN]",
    .most_operands = 1,
    .groups = groups,
    .examples = examples,
    .args_size = sizeof(struct events_args),
    .run = run_events,
};
