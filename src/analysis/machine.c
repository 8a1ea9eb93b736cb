/// The table of one row about the machine and the trace as a whole.
#include "analysis/tables.h"
#include "table/cell.h"

static const struct weft_trace *trace_of(const void *data) {
    return *(const struct weft_trace *const *)data;
}

#define TRACE_TEXT(name, field, help)                                                              \
    { name, WEFT_TEXT, UNIT_NONE, help, get_trace_text, offsetof(struct weft_trace, field) }

static struct weft_cell get_trace_text(void *data, uint32_t row, size_t offset) {
    (void)row;
    const char *text = NULL;
    memcpy(&text, (const char *)trace_of(data) + offset, sizeof text);
    return cell_text(text);
}

static struct weft_cell get_guess(void *data, uint32_t row, size_t unused) {
    (void)row;
    (void)unused;
    return cell_text(trace_of(data)->machine.command_line_guessed ? "a guess" : NULL);
}

enum trace_number {
    CPUS,
    START,
    DURATION,
    PROCESSES,
    THREADS,
    SAMPLES,
    EXECUTIONS,
};

static uint64_t count_threads(const struct weft_trace *trace) {
    uint64_t count = 0;
    for (size_t i = 0; i < trace->threads.count; i++)
        count += !trace->threads.items[i].idle && trace->threads.items[i].tid != NO_ID;
    return count;
}

static uint64_t count_processes(const struct weft_trace *trace) {
    uint64_t count = 0;
    for (size_t i = 0; i < trace->processes.count; i++)
        count += !trace->threads.items[trace->processes.items[i].main_thread].idle;
    return count;
}

static uint64_t count_executions(const struct weft_trace *trace) {
    uint64_t count = 0;
    for (size_t i = 0; i < trace->executions.count; i++)
        count += !trace->threads.items[series_id(&trace->executions.thread, i)].idle;
    return count;
}

static struct weft_cell get_trace_number(void *data, uint32_t row, size_t which) {
    (void)row;
    const struct weft_trace *trace = trace_of(data);
    switch (which) {
    case CPUS:
        return cell_id(trace->machine.cpus);
    case START:
        return cell_uint(trace->start);
    case DURATION:
        return trace->start == UNKNOWN ? cell_null() : cell_uint(trace->end - trace->start);
    case PROCESSES:
        return cell_uint(count_processes(trace));
    case THREADS:
        return cell_uint(count_threads(trace));
    case SAMPLES:
        return cell_uint(trace_count_samples(trace));
    default:
        return cell_uint(count_executions(trace));
    }
}

static const struct column machine_columns[] = {
    TRACE_TEXT("path", path, "the trace"),
    TRACE_TEXT("format", format, "its format"),
    TRACE_TEXT("variant", variant, "which form of that format"),
    TRACE_TEXT("compression", compression, "how the whole input was compressed"),
    TRACE_TEXT("recorder", machine.recorder, "the version of the tool that wrote it"),
    TRACE_TEXT("command_line", machine.command_line, "the command that recorded it"),
    {"command_line_is", WEFT_TEXT, UNIT_NONE, "'a guess', if the trace does not state that command",
     get_guess},
    TRACE_TEXT("target", machine.target, "the command that it was recorded for"),
    TRACE_TEXT("host", machine.host, "the name of the traced machine"),
    TRACE_TEXT("system", machine.system, "its operating system"),
    TRACE_TEXT("release", machine.release, "the release of that system"),
    TRACE_TEXT("architecture", machine.architecture, "its instruction set"),
    TRACE_TEXT("cpu_name", machine.cpu_name, "the name of its processor"),
    TRACE_TEXT("cpu_id", machine.cpu_id, "the vendor's numbers for that processor"),
    {"cpus", WEFT_UINT, UNIT_NONE, "how many CPUs it has", get_trace_number, CPUS},
    {"start_ns", WEFT_UINT, UNIT_TIME, "the first event, on the trace's own clock",
     get_trace_number, START, COLUMN_DETAIL},
    {"duration_ns", WEFT_UINT, UNIT_NS, "from the first event to the last", get_trace_number,
     DURATION},
    {"processes", WEFT_UINT, UNIT_COUNT, "processes, without idle", get_trace_number, PROCESSES},
    {"threads", WEFT_UINT, UNIT_COUNT, "threads, without idle", get_trace_number, THREADS},
    {"executions", WEFT_UINT, UNIT_COUNT, "executions, without idle", get_trace_number, EXECUTIONS},
    {"samples", WEFT_UINT, UNIT_COUNT, "samples of all sources, with idle", get_trace_number,
     SAMPLES},
};

struct weft_error *machine_table(const struct weft_trace *trace,
                                 const struct weft_table_options *options,
                                 struct weft_table *table) {
    (void)options;
    const struct weft_trace **data = table_new_data(table, sizeof(void *), NULL);
    TRY_ALLOC(data);
    *data = trace;
    table_set_rows(table, NULL, 1);
    return table_add_columns(table, machine_columns, COUNT_OF(machine_columns));
}
