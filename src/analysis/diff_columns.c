/// The rows and columns of a diff's table.
#include "analysis/diff_state.h"
#include "table/cell.h"

#include <float.h>

enum field {
    COMM,
    FUNCTION,
    MODULE,
    MEASURE,
    EVENT,
    UNIT,
    VERDICT,
    CHANGE,
    PERCENT,
    PERCENT_OF_ALL,
    NOISE,
    P_VALUE,
    SIGNIFICANT,
    FAILED,
};

static const struct diff_row *row_of(const struct diff *diff, uint32_t row) {
    return &diff->rows.items[row];
}

static const char *verdict_of(const struct diff *diff, const struct diff_row *row) {
    if (row->standing != BEYOND_NOISE)
        return row->standing == WITHIN_NOISE ? "noise" : "unknown";
    if (!row->sides[BEFORE].all.sum || !row->sides[AFTER].all.sum)
        return row->sides[AFTER].all.sum ? "new" : "gone";
    return diff_change(diff, row) > 0 ? "more" : "less";
}

static struct weft_cell get_text(void *data, uint32_t id, size_t field) {
    const struct diff *diff = data;
    const struct diff_row *row = row_of(diff, id);
    switch (field) {
    case COMM:
        return cell_text(diff_name(&diff->names, row->key.thread));
    case FUNCTION:
        return cell_text(row->key.level == ROW_COARSE ? "[all]"
                                                      : diff_name(&diff->names, row->key.function));
    case MODULE:
        return cell_text(diff_name(&diff->names, row->key.module));
    case MEASURE:
        return cell_text(measure_of(diff, row)->name);
    case EVENT:
        return cell_text(measure_of(diff, row)->event);
    case UNIT:
        return cell_text(measure_of(diff, row)->unit == UNIT_NS ? "ns" : "count");
    default:
        return cell_text(verdict_of(diff, row));
    }
}

static struct weft_cell get_mean(void *data, uint32_t row, size_t side) {
    return cell_uint(diff_mean(data, row_of(data, row), (enum side)side));
}

static struct weft_cell get_count(void *data, uint32_t id, size_t side) {
    const struct diff_row *row = row_of(data, id);
    return measure_of(data, row)->sides[side].recordings ? cell_uint(row->sides[side].all.count)
                                                         : cell_null();
}

/// A row's change as a percentage of what another row, or the same, was before.
static struct weft_cell percent_cell(const struct diff *diff, const struct diff_row *row,
                                     const struct diff_row *base) {
    double before = (double)base->sides[BEFORE].all.sum;
    double percent =
        100 * diff_change(diff, row) * measure_of(diff, row)->sides[BEFORE].recordings / before;
    // Growth from nothing has no percentage, but it must not slip under a limit.
    return cell_real(isinf(percent) && diff->judging_limit ? DBL_MAX : percent);
}

static struct weft_cell get_figure(void *data, uint32_t id, size_t field) {
    const struct diff *diff = data;
    const struct diff_row *row = row_of(diff, id);
    if (!measure_is_shared(measure_of(diff, row)))
        return cell_null();
    wide_int change = (wide_int)diff_mean(diff, row, AFTER) - diff_mean(diff, row, BEFORE);
    double noise = field == NOISE ? ceil(diff_noise(row)) : 0;
    switch (field) {
    case CHANGE:
        return cell_int((int64_t)MAX(MIN(change, INT64_MAX), INT64_MIN));
    case PERCENT:
        return percent_cell(diff, row, row);
    case PERCENT_OF_ALL:
        return percent_cell(diff, row, row_of(diff, measure_of(diff, row)->whole));
    case NOISE:
        return isnan(noise) ? cell_null() : cell_uint((uint64_t)fmin(noise, 0x1p63));
    case P_VALUE:
        return cell_real(diff_p_value(diff, row));
    case SIGNIFICANT:
        return isnan(row->error) ? cell_null() : cell_bool(row->standing == BEYOND_NOISE);
    default:
        return diff->limit ? cell_bool(row->failed) : cell_null();
    }
}

static enum unit get_unit(void *data, uint32_t row) {
    return measure_of(data, row_of(data, row))->unit;
}

/// A column is there if the table has one of its keys; with no keys, always.
static const struct {
    unsigned by;
    struct column column;
} columns[] = {
    {DIFF_BY_THREAD,
     {"comm", WEFT_TEXT, UNIT_NONE, "the threads' name; * stands for numbers that differ", get_text,
      COMM, COLUMN_KEPT}},
    {DIFF_BY_FUNCTION | DIFF_BY_WAIT,
     {"function", WEFT_TEXT, UNIT_NONE, "the function; null for all of a module's unnamed code",
      get_text, FUNCTION, COLUMN_SYMBOL}},
    {DIFF_BY_CODE | DIFF_BY_WAIT,
     {"module", WEFT_TEXT, UNIT_NONE, "the program or library", get_text, MODULE, COLUMN_KEPT}},
    {0,
     {"measure", WEFT_TEXT, UNIT_NONE, "what is compared, named as its column is in other tables",
      get_text, MEASURE, COLUMN_KEPT}},
    {0,
     {"before", WEFT_UINT, UNIT_NONE, "the mean of the first side's recordings", get_mean, BEFORE,
      COLUMN_ROW_UNIT}},
    {0,
     {"after", WEFT_UINT, UNIT_NONE, "the mean of the second side's", get_mean, AFTER,
      COLUMN_ROW_UNIT}},
    {0,
     {"change", WEFT_INT, UNIT_NONE, "after minus before", get_figure, CHANGE,
      COLUMN_ROW_UNIT | COLUMN_SIGNED | COLUMN_KEPT}},
    {0,
     {"percent", WEFT_REAL, UNIT_PERCENT, "that as a percentage of before; null if before is 0",
      get_figure, PERCENT, COLUMN_SIGNED}},
    {0,
     {"noise", WEFT_UINT, UNIT_NONE, "the largest change that chance could explain", get_figure,
      NOISE, COLUMN_ROW_UNIT | COLUMN_KEPT}},
    {0,
     {"verdict", WEFT_TEXT, UNIT_NONE,
      "more, less, new or gone if the change is beyond noise; else noise, or unknown", get_text,
      VERDICT, COLUMN_KEPT}},
    {0,
     {"significant", WEFT_BOOL, UNIT_NONE, "whether it is beyond noise; null if that is unknown",
      get_figure, SIGNIFICANT, COLUMN_DETAIL}},
    {0,
     {"p_value", WEFT_REAL, UNIT_NONE,
      "the chance of such a change by noise, allowing for all other rows", get_figure, P_VALUE,
      COLUMN_DETAIL}},
    {0,
     {"percent_of_all", WEFT_REAL, UNIT_PERCENT,
      "the change as a percentage of the measure's total before", get_figure, PERCENT_OF_ALL,
      COLUMN_SIGNED | COLUMN_DETAIL}},
    {0,
     {"event", WEFT_TEXT, UNIT_NONE, "the common name of the source or counter", get_text, EVENT,
      COLUMN_DETAIL}},
    {0, {"unit", WEFT_TEXT, UNIT_NONE, "ns or count", get_text, UNIT, COLUMN_DETAIL}},
    {0,
     {"before_count", WEFT_UINT, UNIT_COUNT,
      "the samples, executions or waits behind before, in all recordings", get_count, BEFORE,
      COLUMN_DETAIL}},
    {0,
     {"after_count", WEFT_UINT, UNIT_COUNT, "those behind after", get_count, AFTER, COLUMN_DETAIL}},
    {0,
     {"failed", WEFT_BOOL, UNIT_NONE, "whether the row passed the limit of --fail-if", get_figure,
      FAILED, COLUMN_DETAIL}},
};

static int compare_rows(const void *left, const void *right, void *data) {
    const struct diff *diff = data;
    const struct diff_row *a = row_of(diff, *(const uint32_t *)left);
    const struct diff_row *b = row_of(diff, *(const uint32_t *)right);
    if (a->standing != b->standing)
        return COMPARE(a->standing, b->standing);
    if (a->key.measure != b->key.measure)
        return COMPARE(a->key.measure, b->key.measure);
    double first = fabs(diff_change(diff, a));
    double second = fabs(diff_change(diff, b));
    if (first != second)
        return COMPARE(second, first);
    int by_size = COMPARE(b->sides[AFTER].all.sum, a->sides[AFTER].all.sum);
    return by_size ? by_size : COMPARE(a, b);
}

/// A total is shown even if one side lacks it.
static bool belongs(const struct diff_row *row, bool totals) {
    if (totals)
        return row->key.level == ROW_WHOLE &&
               (row->sides[BEFORE].all.sum || row->sides[AFTER].all.sum);
    return row->key.level != ROW_WHOLE && row->standing != NOT_ROW;
}

struct weft_error *diff_fill_table(struct weft_table *table, unsigned by) {
    struct diff *diff = table->data;
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        struct column column = columns[i].column;
        if ((by & DIFF_BY_WAIT) && diff->wait_naming.known && diff->wait_naming.most == 0)
            column.flags &= ~(unsigned)COLUMN_SYMBOL; // Text then drops it if it is empty.
        if (!columns[i].by || (columns[i].by & by))
            TRY(table_add_columns(table, &column, 1));
    }
    table->row_unit = get_unit;

    uint32_t *rows = array_new(diff->rows.count, sizeof *rows);
    TRY_ALLOC(rows);
    size_t count = 0;
    for (uint32_t id = 0; id < diff->rows.count; id++) {
        if (belongs(row_of(diff, id), by == DIFF_BY_ALL))
            rows[count++] = id;
    }
    qsort_r(rows, count, sizeof *rows, compare_rows, diff);
    table_set_rows(table, rows, count);
    return NULL;
}
