/// Numbers with units, as people type and read them.
#pragma once

#include "base/strbuf.h"
#include "table/table.h"

struct quantity {
    struct weft_cell value; ///< An integer where that is exact. Times are in nanoseconds.
    bool is_time;
    size_t length; ///< Of its spelling.
};

/// Whether a number starts here.
bool quantity_starts(const char *text);

/// Reads the number that starts `text`, with any unit: "12", "0x1f", "1e-3", "100us", "2M".
MUST_CHECK struct weft_error *quantity_scan(const char *text, struct quantity *ret);

/// Reads a length of time with its unit ("1.5s", "100us"; "0" needs none) as exact nanoseconds.
MUST_CHECK struct weft_error *quantity_parse_ns(const char *text, uint64_t *ret);

/// What programs are told of a unit: "ns", "count", "percent" or "".
const char *unit_name(enum unit unit);

/// Appends a value as text output shows it: "1.25ms" for UNIT_NS, "12.3M" for UNIT_COUNT.
void quantity_format(struct strbuf *out, double value, enum unit unit);

/// Appends a cell as text output shows it, but with its text not yet escaped. Null is "-".
void quantity_format_cell(struct strbuf *out, struct weft_cell cell, enum unit unit);

/// Likewise for a row's cell in one of a table's columns, which may ask for a sign or a row's unit.
void quantity_format_in(struct strbuf *out, const struct weft_table *table,
                        const struct column *column, uint32_t row, struct weft_cell cell);
