/// A table: typed columns that are computed on demand, over a list of row ids.
///
/// An analysis makes a table over its own data and declares the columns. Everything else (metrics,
/// filters, sorting and every output format) works on the declarations alone.
#pragma once

#include "base/arena.h"
#include "base/progress.h"
#include "base/strbuf.h"

enum unit {
    UNIT_NONE,    ///< Ids, names and ratios: text shows them as they are.
    UNIT_NS,      ///< A length of time: text scales it (1.25ms).
    UNIT_TIME,    ///< A point in time, in ns: text shows seconds with fixed decimals.
    UNIT_COUNT,   ///< Text scales it (12.3M).
    UNIT_PERCENT, ///< From 0 to 100.
};

enum column_flag {
    /// Left out of text output unless --columns, --sort or --metric names it.
    COLUMN_DETAIL = 1 << 0,
    /// Costly, so left out of every format unless --columns names it. Expressions may use it.
    COLUMN_OPT_IN = 1 << 1,
    /// Names code: text shortens it to fit, without making two names look alike, shows null as
    /// "[unknown]", and never drops the column.
    COLUMN_SYMBOL = 1 << 2,
    /// An estimate: text marks the heading with "~" and explains the mark under the table.
    COLUMN_ESTIMATE = 1 << 3,
    /// Set by table_apply() on a sort key: text does not drop it for lack of room.
    COLUMN_SORTED = 1 << 4,
    /// Set by table_apply() on a metric: text never drops it.
    COLUMN_METRIC = 1 << 5,
    /// Text never drops it.
    COLUMN_KEPT = 1 << 6,
    /// A path: text shortens it from the left.
    COLUMN_PATH = 1 << 7,
    /// A line of code: text expands its tabs, cuts off its end to fit, and never drops it.
    COLUMN_CODE = 1 << 8,
    /// Serves to join tables. It is COLUMN_OPT_IN, except in SQL and in exports to databases.
    COLUMN_JOINS = 1 << 9,
    /// Text shows it in the unit that the table's `row_unit` gives.
    COLUMN_ROW_UNIT = 1 << 10,
    /// A change: text shows its sign.
    COLUMN_SIGNED = 1 << 11,
};

/// Computes the cell of a row id. `data` is the table's, and `arg` the column's. Each
/// call for one cell must give its text at the same address.
typedef struct weft_cell column_getter(void *data, uint32_t row, size_t arg);

struct column {
    const char *name; ///< An identifier in lower case. Strings must outlive the table.
    enum weft_type type;
    enum unit unit;
    const char *help;
    column_getter *get;
    size_t arg;
    unsigned flags;             ///< Bits of enum column_flag.
    uint64_t whole;             ///< If not 0, text also shows each value as a share of this.
    const struct expr *formula; ///< Set by table_add_formula(), in place of `get`.
};

/// A column to sort by.
struct sort_key {
    size_t column;
    bool ascending;
};

struct weft_table {
    void *data;
    void (*free_data)(void *data); ///< May be NULL.
    VEC(struct column) columns;    ///< All that expressions and sorting can use.
    VEC(uint32_t) shown;           ///< The columns that come out, as indexes into `columns`.
    bool columns_chosen;           ///< `shown` is the user's choice: text drops none of them.

    uint32_t *rows; ///< Row ids in output order, from malloc. NULL stands for 0, 1, 2...
    size_t row_count;
    size_t rows_before_limit;
    bool limited;          ///< A limit has cut rows off.
    struct sort_key order; ///< The first key of the last sort, or WEFT_NO_COLUMN.

    /// For a tree, the name of the WEFT_UINT column with each row's depth, from 0. Rows are in
    /// depth-first order. Text indents the first symbol column by it, and sorting orders siblings.
    const char *depth_column;
    const char *note; ///< Lines that text shows under the rows, each with its newline; or NULL.

    /// What a row is a part of. Text writes it where it changes.
    const char *(*heading)(void *data, uint32_t row);
    /// Row ids are in reading order, under headings. Text marks where rows are left out, and
    /// leaves zeros and nulls blank.
    bool is_listing;

    /// For a table whose rows measure different things: the unit of a row's COLUMN_ROW_UNIT cells.
    enum unit (*row_unit)(void *data, uint32_t row);

    /// May say why there is no column of some name, in place of the list of those that there are.
    struct {
        void (*explain)(const void *context, const char *name, struct strbuf *remedy);
        const void *context;
    } absence;

    struct progress progress; ///< Set only while the table is being made, shaped or laid out.
    struct arena arena;       ///< For strings and data that are made for this table.
    struct warnings warnings;
    bool out_of_memory; ///< Set by a getter that could not allocate. Writers then fail.
};

/// What the user asks of any table's rows and columns. Any field may be left zero.
struct table_shape {
    const char *const *metrics; ///< "NAME=EXPRESSION" each; ends with NULL.
    const char *where;
    const char *sort; ///< "COLUMN[:asc|:desc],...": stable, descending by default, nulls last.
    uint64_t limit;
    const char *columns;
};

/// A table of the row ids 0 to `row_count` - 1, with no columns yet. It owns `data` even if
/// this fails.
MUST_CHECK struct weft_error *table_create(void *data, void (*free_data)(void *), size_t row_count,
                                           struct weft_table **ret);

/// Gives a table that has no data `size` zeroed bytes of it, or returns NULL. `release`, which may
/// be NULL, will free what the data points to.
MUST_CHECK void *table_new_data(struct weft_table *table, size_t size, void (*release)(void *data));

/// Accepts NULL.
void table_destroy(struct weft_table *table);

static inline void table_cleanup(struct weft_table **table) {
    table_destroy(*table);
}

/// Appends copies of the columns, and shows those that are not COLUMN_OPT_IN.
MUST_CHECK struct weft_error *table_add_columns(struct weft_table *table,
                                                const struct column *columns, size_t count);

/// Appends a column that `expression` computes from earlier ones. It takes the name, unit, help
/// and flags of `column`; its type is the expression's.
MUST_CHECK struct weft_error *
table_add_formula(struct weft_table *table, const struct column *column, const char *expression);

/// The index in `columns` of the column with that name, or WEFT_NO_COLUMN.
size_t table_find_column(const struct weft_table *table, const char *name);

/// Like table_find_column(), but a name that no column has is an error that gives the nearest.
MUST_CHECK struct weft_error *table_require_column(const struct weft_table *table, const char *name,
                                                   size_t *ret);

/// Puts `rows`, which is from malloc, in the place of the table's rows. NULL stands for 0, 1, 2...
void table_set_rows(struct weft_table *table, uint32_t *rows, size_t count);

/// Keeps the rows for which `keep` is true.
MUST_CHECK struct weft_error *table_keep_rows(struct weft_table *table,
                                              bool (*keep)(void *data, uint32_t row));

/// Applies, in this order: metrics, where, sort, limit, columns. It may be called again: an
/// analysis gives its default order first, and the user's sort then breaks ties by it.
/// In a tree, a row that is kept keeps its ancestors, and a limit keeps the rows that sort first.
/// A filter that leaves no row adds a warning that says what its columns do hold.
MUST_CHECK struct weft_error *table_apply(struct weft_table *table,
                                          const struct table_shape *shape);

/// Reports progress now and then, for a loop over the table's positions.
MUST_CHECK static inline struct weft_error *table_step(const struct weft_table *table,
                                                       const char *stage, size_t position) {
    return progress_step(&table->progress, stage, position, table->row_count);
}

/// Whether a limit has left rows out.
static inline bool table_is_cut(const struct weft_table *table) {
    return table->limited && table->row_count < table->rows_before_limit;
}

/// The id of the row at `position` in output order.
static inline uint32_t table_row_id(const struct weft_table *table, size_t position) {
    return table->rows ? table->rows[position] : (uint32_t)position;
}

/// table_cell() for a column that has a formula.
struct weft_cell table_formula_cell(const struct weft_table *table, uint32_t row,
                                    const struct column *column);

/// The cell of a row id, in the column at that index of `columns`.
static inline struct weft_cell table_cell(const struct weft_table *table, uint32_t row,
                                          size_t column) {
    const struct column *declared = &table->columns.items[column];
    return declared->formula ? table_formula_cell(table, row, declared)
                             : declared->get(table->data, row, declared->arg);
}
