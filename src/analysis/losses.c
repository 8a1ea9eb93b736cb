/// The table of what was lost or skipped.
#include "analysis/selection.h"
#include "analysis/tables.h"

enum loss_field {
    CAUSE,
    COUNT,
    CPU,
    SOURCE,
    FIRST,
    LAST,
    OFFSET,
    MEANING,
};

static struct weft_cell get_loss(void *data, uint32_t row, size_t field) {
    const struct selection *s = data;
    const struct loss *loss = &s->trace->losses.items[row];
    switch (field) {
    case CAUSE:
        return cell_text(loss_descriptions[loss->cause].name);
    case MEANING:
        return cell_text(loss_what(loss->cause, loss->count));
    case COUNT:
        return cell_uint(loss->count);
    case CPU:
        return cell_id(loss->cpu);
    case SOURCE:
        return loss->source == NO_ID ? cell_null()
                                     : cell_text(s->trace->sources.items[loss->source].name);
    case OFFSET:
        return cell_uint(loss->offset);
    default:
        return selection_time_cell(s, field == FIRST ? loss->first_time : loss->last_time);
    }
}

static const struct column loss_columns[] = {
    {"cause", WEFT_TEXT, UNIT_NONE, "why something is missing", get_loss, CAUSE},
    {"count", WEFT_UINT, UNIT_COUNT, "how much", get_loss, COUNT},
    {"cpu", WEFT_UINT, UNIT_NONE, "on which CPU", get_loss, CPU},
    {"source", WEFT_TEXT, UNIT_NONE, "of which source", get_loss, SOURCE},
    {"first_ns", WEFT_UINT, UNIT_TIME, "the time of the first such loss", get_loss, FIRST},
    {"last_ns", WEFT_UINT, UNIT_TIME, "the time of the last", get_loss, LAST},
    {"offset", WEFT_UINT, UNIT_NONE, "where the first is in the input", get_loss, OFFSET,
     COLUMN_DETAIL},
    {"meaning", WEFT_TEXT, UNIT_NONE, "what the count counts", get_loss, MEANING, COLUMN_DETAIL},
};

struct weft_error *losses_table(const struct weft_trace *trace,
                                const struct weft_table_options *options,
                                struct weft_table *table) {
    // Losses are listed whatever is selected.
    struct selection *s = table_new_data(table, sizeof *s, NULL);
    TRY_ALLOC(s);
    *s = (struct selection){trace, .origin = options->absolute_time ? 0 : trace->start};
    table_set_rows(table, NULL, trace->losses.count);
    return table_add_columns(table, loss_columns, COUNT_OF(loss_columns));
}
