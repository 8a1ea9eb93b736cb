#include "analysis/grouping.h"

#include "base/nearest.h"

/// In the order of the bits of enum by.
static const char *const key_names[] = {"thread", "process", "comm",  "cpu",   "function", "module",
                                        "line",   "stack",   "state", "waker", "execution"};

/// What perf calls them, and the columns that they give.
static const struct {
    const char *name;
    enum by key;
} key_aliases[] = {
    {"tid", BY_THREAD},   {"pid", BY_PROCESS}, {"symbol", BY_FUNCTION},
    {"sym", BY_FUNCTION}, {"dso", BY_MODULE},  {"srcline", BY_LINE},
};

static struct weft_error *parse_key(const char *name, unsigned allowed, unsigned *keys) {
    unsigned key = 0;
    for (size_t i = 0; i < COUNT_OF(key_names); i++)
        key |= strcmp(name, key_names[i]) == 0 ? 1U << i : 0;
    for (size_t i = 0; i < COUNT_OF(key_aliases); i++)
        key |= strcmp(name, key_aliases[i].name) == 0 ? key_aliases[i].key : 0;
    *keys |= key;
    if (key & allowed)
        return NULL;

    struct nearest nearest = {.wanted = name};
    for (size_t i = 0; i < COUNT_OF(key_names); i++) {
        if (allowed & (1U << i))
            nearest_offer(&nearest, key_names[i]);
    }
    return nearest_error(&nearest, "--by key");
}

struct weft_error *by_parse(const char *text, unsigned allowed, unsigned *keys) {
    if (!text)
        return NULL;
    AUTO_FREE char *copy = strdup(text);
    TRY_ALLOC(copy);
    *keys = 0;
    char *rest = NULL;
    for (char *name = strtok_r(copy, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest))
        TRY(parse_key(name, allowed, keys));
    return *keys ? NULL : parse_key("", allowed, keys);
}

struct weft_error *grouping_init(struct grouping *grouping, const struct weft_trace *trace,
                                 const struct weft_table_options *options, unsigned keys) {
    grouping->keys = keys;
    TRY(selection_init(&grouping->selection, trace, options));
    TRY_ALLOC(grouping->owners = array_new(trace->threads.count, sizeof *grouping->owners));
    AUTO(map_free) struct map owners = {0};
    for (uint32_t id = 0; id < trace->threads.count; id++) {
        const char *name = keys & BY_COMM ? trace_thread_name(trace, id, UNKNOWN) : NULL;
        uint32_t process = keys & BY_PROCESS ? trace->threads.items[id].process : 0;
        grouping->owners[id] =
            keys & BY_THREAD ? id : map_intern(&owners, (uintptr_t)name, process);
        TRY_ALLOC(grouping->owners[id] != NO_ID);
    }
    return NULL;
}

uint32_t grouping_add(struct grouping *grouping, uint32_t thread, uint32_t cpu) {
    uint32_t id = (uint32_t)grouping->groups.count;
    uint32_t owner = grouping->owners[thread];
    bool added = id < NO_ID && vec_push(&grouping->groups, (struct group){thread, cpu}) &&
                 (grouping->keys & BY_CPU ? map_put(&grouping->by_owner_and_cpu, owner, cpu, id)
                                          : series_set(&grouping->by_owner, owner, id));
    return added ? id : NO_ID;
}

static const struct group *group_of(const struct grouping *grouping, uint32_t row) {
    uint32_t id = series_id(&grouping->of_row, row);
    return &grouping->groups.items[id == NO_ID ? row : id];
}

static struct weft_cell get_cpu(void *data, uint32_t row, size_t arg) {
    (void)arg;
    return cell_id(group_of(data, row)->cpu);
}

static struct weft_cell get_pid(void *data, uint32_t row, size_t arg) {
    (void)arg;
    const struct grouping *grouping = data;
    return cell_id(trace_pid(grouping->selection.trace, group_of(grouping, row)->thread));
}

static struct weft_cell get_tid(void *data, uint32_t row, size_t arg) {
    (void)arg;
    const struct grouping *grouping = data;
    return cell_id(grouping->selection.trace->threads.items[group_of(grouping, row)->thread].tid);
}

static struct weft_cell get_thread(void *data, uint32_t row, size_t arg) {
    (void)arg;
    return cell_id(group_of(data, row)->thread);
}

static struct weft_cell get_comm(void *data, uint32_t row, size_t arg) {
    (void)arg;
    const struct grouping *grouping = data;
    const struct weft_trace *trace = grouping->selection.trace;
    uint32_t thread = group_of(grouping, row)->thread;
    if (!(grouping->keys & (BY_THREAD | BY_COMM))) {
        uint32_t process = trace->threads.items[thread].process;
        if (process == NO_ID)
            return cell_null();
        thread = trace->processes.items[process].main_thread;
    }
    return cell_text(trace_thread_name(trace, thread, UNKNOWN));
}

/// Each one's `arg` is the keys that determine it.
static const struct column group_columns[] = {
    {"cpu", WEFT_UINT, UNIT_NONE, "the CPU", get_cpu, BY_CPU},
    {"pid", WEFT_UINT, UNIT_NONE, "the process id", get_pid, BY_THREAD | BY_PROCESS},
    {"tid", WEFT_UINT, UNIT_NONE, "the thread id; a reused id has a row for each thread", get_tid,
     BY_THREAD},
    {"comm", WEFT_TEXT, UNIT_NONE, "the last name of the thread, or of the process's main thread",
     get_comm, BY_THREAD | BY_PROCESS | BY_COMM, COLUMN_KEPT},
    {"thread", WEFT_UINT, UNIT_NONE, THREAD_HELP, get_thread, BY_THREAD, COLUMN_JOINS},
};

struct weft_error *add_group_columns(struct weft_table *table, unsigned keys) {
    for (size_t i = 0; i < COUNT_OF(group_columns); i++) {
        if (group_columns[i].arg & keys)
            TRY(table_add_columns(table, &group_columns[i], 1));
    }
    return NULL;
}

struct weft_error *grouping_warn_of_cpus(struct weft_table *table) {
    const struct grouping *grouping = table->data;
    if (!(grouping->keys & BY_CPU) || !grouping->groups.count)
        return NULL;
    for (size_t i = 0; i < grouping->groups.count; i++) {
        if (grouping->groups.items[i].cpu != NO_ID)
            return NULL;
    }
    struct error_context context = {.remedy = grouping->selection.trace->advice->for_cpus};
    return warnings_add(&table->warnings,
                        error_create(WEFT_ERROR_NO_DATA, &context,
                                     "the trace does not say on which CPUs this ran"));
}

void grouping_free(struct grouping *grouping) {
    selection_free(&grouping->selection);
    free(grouping->owners);
    series_free(&grouping->by_owner);
    map_free(&grouping->by_owner_and_cpu);
    vec_free(&grouping->groups);
    series_free(&grouping->of_row);
}
