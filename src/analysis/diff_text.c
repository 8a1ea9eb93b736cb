/// A diff as a page for people: the sides, the totals, the changes, and how far to trust them.
#include "analysis/diff.h"
#include "analysis/diff_state.h"

#include <inttypes.h>

enum {
    QUIET_ROWS = 5,        ///< Shown after those that stand out.
    ENOUGH_RECORDINGS = 6, ///< On both sides together, to see a change of ordinary size.
};

static const char *measure_heading(void *data, uint32_t row) {
    const struct diff *diff = data;
    const struct diff_row *at = &diff->rows.items[row];
    return measure_of(diff, at)->headings[at->standing];
}

/// Puts each row's measure and standing in a heading above it, which leaves room for long names.
static struct weft_error *use_headings(struct weft_table *table) {
    static const char *const standings[NOT_ROW] = {[BEYOND_NOISE] = "beyond noise",
                                                   [NOISE_UNKNOWN] = "noise unknown",
                                                   [WITHIN_NOISE] = "within noise",
                                                   [SLIGHT] = "noise unknown"};
    struct diff *diff = table->data;
    for (size_t i = 0; i < diff->measures.count; i++) {
        struct measure *measure = &diff->measures.items[i];
        for (size_t standing = 0; standing < NOT_ROW; standing++)
            TRY_ALLOC(measure->headings[standing] = arena_printf(
                          &diff->arena, "%s, %s:", measure->name, standings[standing]));
    }
    table->heading = measure_heading;
    table->columns.items[table_find_column(table, "measure")].flags |= COLUMN_DETAIL;
    table->columns.items[table_find_column(table, "verdict")].flags |= COLUMN_DETAIL;
    return NULL;
}

static size_t count_standing(const struct weft_table *table, enum standing standing) {
    const struct diff *diff = table->data;
    size_t count = 0;
    for (size_t i = 0; i < table->row_count; i++)
        count += diff->rows.items[table_row_id(table, i)].standing == standing;
    return count;
}

static struct weft_error *add_sides(struct document *document, const struct diff *diff) {
    TRY(document_add_lines(document, "sides", NULL));
    for (enum side side = BEFORE; side < SIDES; side++) {
        const char *label = side == BEFORE ? "Before:" : "After: ";
        if (diff->recordings[side] == 1)
            TRY(document_printf(document, "%s %s", label, diff->paths[side]));
        else
            TRY(document_printf(document, "%s the mean of %" PRIu32 " recordings (%s)", label,
                                diff->recordings[side], diff->paths[side]));
    }
    return NULL;
}

static struct weft_error *add_totals(struct document *document, struct diff *diff) {
    AUTO(table_cleanup) struct weft_table *totals = NULL;
    TRY(table_create(diff, NULL, 0, &totals));
    TRY(diff_fill_table(totals, DIFF_BY_ALL));
    return document_add_table(document, SECTION_ROWS, "totals", "Totals", TAKE(totals));
}

static struct weft_error *add_noise_note(struct document *document, const struct diff *diff) {
    uint32_t recordings = diff->recordings[BEFORE] + diff->recordings[AFTER];
    if (recordings == 2)
        return document_printf(
            document, "With one recording a side, the noise is only that within a run: runs may "
                      "differ by more. To allow for that, give several: weft diff A... --vs B...");
    return document_printf(document, "The noise is from the spread of the recordings.%s",
                           recordings < ENOUGH_RECORDINGS
                               ? " So few make it wide: five a side show far smaller changes."
                               : "");
}

static struct weft_error *add_notes(struct document *document, const struct diff *diff,
                                    const struct weft_table *table) {
    TRY(document_add_lines(document, "notes", NULL));
    if (!table->row_count)
        TRY(document_printf(document, "No rows."));
    if (table->limited)
        TRY(document_printf(document, "--limit 0 shows all rows."));
    TRY(add_noise_note(document, diff));
    if (!diff->limit || diff->failures.count)
        return NULL;
    if (!diff->excused)
        return document_printf(document, "No row passed the limit.");
    return document_printf(document, "No row passed the limit, but for %zu within noise.",
                           diff->excused);
}

struct weft_error *diff_document(struct weft_table *table, size_t most_rows,
                                 struct document *document) {
    AUTO(table_cleanup) struct weft_table *owned = table;
    struct diff *diff = table->data;
    bool is_totals = diff->by == DIFF_BY_ALL;
    bool in_order = table->order.column == WEFT_NO_COLUMN;
    size_t beyond = count_standing(table, BEYOND_NOISE);
    size_t unknown = count_standing(table, NOISE_UNKNOWN);
    bool quiet = in_order && !beyond && !unknown && count_standing(table, WITHIN_NOISE);
    const char *title = quiet ? "Changes: none beyond noise" : "Changes";
    if (most_rows && in_order && !is_totals)
        most_rows = MIN(most_rows, beyond + unknown + QUIET_ROWS);
    TRY(table_apply(table, &(struct table_shape){.limit = most_rows}));
    if (in_order && !is_totals && !table->columns_chosen)
        TRY(use_headings(table));

    TRY(add_sides(document, diff));
    if (!is_totals)
        TRY(add_totals(document, diff));
    TRY(document_add_table(document, SECTION_ROWS, "changes", is_totals ? "Totals" : title,
                           TAKE(owned)));
    return add_notes(document, diff, table);
}
