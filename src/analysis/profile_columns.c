/// The columns of a profile's rows.
#include "analysis/event_columns.h"
#include "analysis/place_cells.h"
#include "analysis/profile.h"

static const struct profile_cell *cell_of(const struct profile *profile, uint32_t row,
                                          size_t event) {
    return &profile->cells.items[row * profile->events.count + event];
}

static struct weft_cell get_self(void *data, uint32_t row, size_t event) {
    const struct profile *profile = data;
    return profile->sums[event].has_weights ? cell_uint(cell_of(profile, row, event)->self)
                                            : cell_null();
}

static struct weft_cell get_total(void *data, uint32_t row, size_t event) {
    const struct profile *profile = data;
    return profile->sums[event].has_weights ? cell_uint(cell_of(profile, row, event)->total)
                                            : cell_null();
}

static struct weft_cell get_samples(void *data, uint32_t row, size_t event) {
    return cell_uint(cell_of(data, row, event)->self_samples);
}

static struct weft_cell get_hits(void *data, uint32_t row, size_t event) {
    return cell_uint(cell_of(data, row, event)->total_samples);
}

static unsigned detail_unless(bool shown) {
    return shown ? 0 : COLUMN_DETAIL;
}

static struct weft_error *add_event_columns(struct weft_table *table, size_t position,
                                            enum profile_focus focus) {
    const struct profile *profile = table->data;
    const struct weft_trace *trace = profile->grouping.selection.trace;
    const struct event *event = &trace->source_events.list.items[profile->events.ids[position]];
    const struct profile_sum *sum = &profile->sums[position];
    // Text leaves out a total that can only repeat the self.
    bool both = position == 0 && sum->has_stacks && (profile->grouping.keys & BY_CODE);
    bool by_total = focus == FOCUS_TOTAL;
    unsigned estimate = sum->is_traced && selection_cuts_samples(&profile->grouping.selection)
                            ? COLUMN_ESTIMATE
                            : 0;

    struct column self = {NULL,
                          WEFT_UINT,
                          event_unit(event),
                          "the weight of the samples here",
                          get_self,
                          position,
                          detail_unless(!by_total || both) | estimate,
                          sum->weight};
    struct column total = {NULL,
                           WEFT_UINT,
                           event_unit(event),
                           "the weight of the samples here or in what is called from here",
                           get_total,
                           position,
                           detail_unless(by_total || both) | estimate,
                           sum->weight};
    struct column samples = {NULL,
                             WEFT_UINT,
                             UNIT_COUNT,
                             "the number of samples in the self",
                             get_samples,
                             position,
                             detail_unless(!sum->has_weights && !by_total),
                             sum->samples};
    struct column hits = {NULL,
                          WEFT_UINT,
                          UNIT_COUNT,
                          "the number of samples in the total",
                          get_hits,
                          position,
                          detail_unless(!sum->has_weights && by_total),
                          sum->samples};
    if (sum->is_traced) { // Each instruction is a sample.
        samples.get = get_self;
        hits.get = get_total;
        samples.flags |= estimate;
        hits.flags |= estimate;
        samples.whole = hits.whole = sum->weight;
    }
    if (by_total)
        TRY(add_event_column(table, event, "_total", total));
    TRY(add_event_column(table, event, "_self", self));
    if (focus == FOCUS_SELF)
        TRY(add_event_column(table, event, "_total", total));
    TRY(add_event_column(table, event, "_samples", samples));
    return focus == FOCUS_SELF_ONLY ? NULL : add_event_column(table, event, "_hits", hits);
}

static struct weft_error *sort_rows(struct weft_table *table, enum profile_focus focus) {
    const struct profile *profile = table->data;
    const struct event *events = profile->grouping.selection.trace->source_events.list.items;
    AUTO(strbuf_free) struct strbuf keys = {0};
    for (size_t i = 0; i < MIN(profile->events.count, 3); i++) {
        const char *name = events[profile->events.ids[i]].name;
        bool weighed = profile->sums[i].has_weights;
        strbuf_separate(&keys, ",");
        if (focus != FOCUS_TOTAL)
            strbuf_printf(&keys, "%s_%s", name, weighed ? "self" : "samples");
        if (focus != FOCUS_SELF_ONLY)
            strbuf_printf(&keys, "%s%s_%s", focus == FOCUS_SELF ? "," : "", name,
                          weighed ? "total" : "hits");
    }
    TRY_ALLOC(!keys.failed);
    return table_apply(table, &(struct table_shape){.sort = keys.data});
}

struct weft_error *add_count_columns(struct weft_table *table, enum profile_focus focus) {
    const struct profile *profile = table->data;
    const struct event_list *events = &profile->grouping.selection.trace->source_events;
    explain_absent_counts(table, profile->grouping.selection.trace);
    for (size_t i = 0; i < profile->events.count; i++)
        TRY(add_event_columns(table, i, focus));

    // The plain name goes to the ratio of what the table is mainly about.
    bool by_total = focus == FOCUS_TOTAL;
    const char *other = by_total ? "_self" : "_total";
    TRY(add_ratio_columns(
        table, events, (struct ratio_columns){by_total ? "_total" : "_self", "", COLUMN_ESTIMATE}));
    return add_ratio_columns(table, events,
                             (struct ratio_columns){other, other, COLUMN_ESTIMATE | COLUMN_DETAIL});
}

struct weft_error *add_profile_columns(struct weft_table *table, enum profile_focus focus) {
    TRY(add_count_columns(table, focus));
    return sort_rows(table, focus);
}

static struct weft_cell get_place(void *data, uint32_t row, size_t field) {
    const struct profile *profile = data;
    return place_cell(&profile->grouping.selection.trace->code, profile->places.items[row], field);
}

static const struct {
    unsigned keys;
    struct column column;
} place_columns[] = {
    {BY_LINE,
     {"file", WEFT_TEXT, UNIT_NONE, "the source file", get_place, PLACE_FILE,
      COLUMN_PATH | COLUMN_KEPT}},
    {BY_LINE, {"line", WEFT_UINT, UNIT_NONE, "the line in it", get_place, PLACE_LINE, COLUMN_KEPT}},
    {BY_LINE | BY_FUNCTION,
     {"function", WEFT_TEXT, UNIT_NONE, "the function; null for all of a module's unnamed code",
      get_place, PLACE_FUNCTION, COLUMN_SYMBOL}},
    {BY_CODE, {"module", WEFT_TEXT, UNIT_NONE, "the program or library", get_place, PLACE_MODULE}},
    {BY_CODE,
     {"module_path", WEFT_TEXT, UNIT_NONE, "its path on the traced machine", get_place,
      PLACE_MODULE_PATH, COLUMN_OPT_IN}},
    {BY_LINE | BY_FUNCTION,
     {"defined_in", WEFT_TEXT, UNIT_NONE, "the function's source file, which tells namesakes apart",
      get_place, PLACE_FUNCTION_FILE, COLUMN_DETAIL | COLUMN_PATH}},
};

struct weft_error *add_place_columns(struct weft_table *table, unsigned keys) {
    for (size_t i = 0; i < COUNT_OF(place_columns); i++) {
        struct column column = place_columns[i].column;
        if (column.arg == PLACE_MODULE && (keys & BY_LINE) && !(keys & BY_MODULE))
            column.flags |= COLUMN_DETAIL; // The file says more, and the counts need the room.
        if (place_columns[i].keys & keys)
            TRY(table_add_columns(table, &column, 1));
    }
    return NULL;
}
