#include "analysis/event_columns.h"

#include "pmu/event_name.h"

enum {
    /// Of one kind. Each costs a search of the events, of which a file may have thousands.
    MOST_RATIOS = 32,
    FEW_EVENTS = 64,
    MOST_CELLS = 1 << 25,
};

bool table_size_fits(size_t rows, size_t events) {
    return events <= FEW_EVENTS || rows <= MOST_CELLS / events;
}

struct weft_error *check_table_size(size_t rows, size_t events) {
    if (table_size_fits(rows, events))
        return NULL;
    struct error_context context = {.remedy = "select less, as with --tid or --time"};
    return error_create(WEFT_ERROR_LIMIT, &context,
                        "with %zu events, a table can have only %zu rows", events,
                        MOST_CELLS / events);
}

struct weft_error *add_event_column(struct weft_table *table, const struct event *event,
                                    const char *suffix, struct column column) {
    TRY_ALLOC(column.name = arena_printf(&table->arena, "%s%s", event->name, suffix));
    return table_add_columns(table, &column, 1);
}

struct weft_error *add_counter_columns(struct weft_table *table, const struct event_list *events,
                                       column_getter *get) {
    for (size_t i = 0; i < events->list.count; i++) {
        const struct event *event = &events->list.items[i];
        struct column column = {NULL, WEFT_UINT, event_unit(event), "the count of this event",
                                get,  i};
        if (strcmp(event->common, "context_switches") == 0 ||
            !strcmp(event->common, "sched_switch"))
            column.flags = COLUMN_DETAIL; // It only repeats the number of executions.
        TRY(add_event_column(table, event, "", column));
    }
    return add_ratio_columns(table, events, (struct ratio_columns){"", ""});
}

/// The name of the event's column, or NULL if the table has none.
static const char *operand(const struct weft_table *table, const struct event *event,
                           const char *suffix) {
    for (size_t i = 0; i < table->columns.count; i++) {
        const char *name = table->columns.items[i].name;
        if (starts_with(name, event->name) && strcmp(name + strlen(event->name), suffix) == 0)
            return name;
    }
    return NULL;
}

static const char *suffix_of(const struct event *event) {
    return event->name + strlen(event->common);
}

/// An event that was recorded twice goes with its own group: instructions_2 with cycles_2.
static const struct event *find_denominator(const struct event_list *events,
                                            const struct event_ratio *ratio,
                                            const struct event *above) {
    const struct event *found = NULL;
    for (size_t i = 0; i < events->list.count; i++) {
        const struct event *below = &events->list.items[i];
        if (strcmp(below->common, ratio->denominator) == 0 && above->scope == below->scope &&
            above->at_switch == below->at_switch &&
            (!found || strcmp(suffix_of(above), suffix_of(below)) == 0))
            found = below;
    }
    return found;
}

static struct weft_error *add_ratio(struct weft_table *table, const struct event_ratio *ratio,
                                    const struct event *above, const struct event *below,
                                    struct ratio_columns how) {
    const char *numerator = operand(table, above, how.operand_suffix);
    const char *denominator = below ? operand(table, below, how.operand_suffix) : NULL;
    if (!numerator || !denominator)
        return NULL;

    // From instructions_u comes ipc_u.
    struct column column = {.name = arena_printf(&table->arena, "%s%s%s", ratio->name,
                                                 suffix_of(above), how.name_suffix),
                            .help = ratio->help,
                            .flags = how.flags};
    const char *formula =
        arena_printf(&table->arena, "%u * %s / %s", ratio->scale, numerator, denominator);
    TRY_ALLOC(column.name && formula);
    return table_find_column(table, column.name) == WEFT_NO_COLUMN
               ? table_add_formula(table, &column, formula)
               : NULL;
}

struct weft_error *add_ratio_columns(struct weft_table *table, const struct event_list *events,
                                     struct ratio_columns how) {
    for (const struct event_ratio *ratio = event_ratios; ratio->name; ratio++) {
        size_t tried = 0;
        for (size_t i = 0; i < events->list.count && tried < MOST_RATIOS; i++) {
            const struct event *above = &events->list.items[i];
            if (strcmp(above->common, ratio->numerator) != 0)
                continue;
            TRY(add_ratio(table, ratio, above, find_denominator(events, ratio, above), how));
            tried++;
        }
    }
    return NULL;
}

static bool has_event(const struct event_list *events, const char *name) {
    for (size_t i = 0; i < events->list.count; i++) {
        if (strcmp(events->list.items[i].common, name) == 0)
            return true;
    }
    return false;
}

static void explain_absence(const void *context, const char *name, struct strbuf *remedy) {
    const struct weft_trace *trace = context;
    if (has_event(&trace->counter_events, name))
        return;
    if (has_event(&trace->source_events, name))
        strbuf_printf(remedy, "%s was sampled, but not counted for each execution", name);
    for (const struct event_ratio *ratio = event_ratios; ratio->name && !remedy->length; ratio++) {
        if (strcmp(name, ratio->name) == 0)
            strbuf_printf(remedy, "it takes counts of both %s and %s", ratio->numerator,
                          ratio->denominator);
        else if (strcmp(name, ratio->numerator) == 0 || strcmp(name, ratio->denominator) == 0)
            strbuf_printf(remedy, "the trace has no counts of %s", name);
    }
    if (remedy->length && trace->advice->for_counters)
        strbuf_printf(remedy, ": %s", trace->advice->for_counters);
}

void explain_absent_counts(struct weft_table *table, const struct weft_trace *trace) {
    table->absence.explain = explain_absence;
    table->absence.context = trace;
}
