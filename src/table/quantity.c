#include "table/quantity.h"

#include "table/cell.h"
#include "table/number.h"

#include <errno.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
/// What may belong to a number: also the two spellings of "micro", in UTF-8.
#define NUMBER_BYTES DIGITS LETTERS "_.µμ"

enum {
    LARGEST_EXPONENT = 100000
};

static const struct suffix {
    const char *name;
    int exponent;
    bool is_time;
} suffixes[] = {
    {"", 0},         {"ns", 0, true}, {"us", 3, true}, {"µs", 3, true},
    {"μs", 3, true}, {"ms", 6, true}, {"s", 9, true},  {"k", 3},
    {"K", 3},        {"M", 6},        {"G", 9},        {"T", 12},
};

/// `digits` times ten to the `exponent`.
struct decimal {
    struct strbuf digits;
    long exponent;
};

bool quantity_starts(const char *text) {
    return is_digit(text[text[0] == '.']);
}

static struct weft_error *bad_number(const char *text, const char *remedy) {
    return error_usage(remedy, "cannot read the number '%.*s'", (int)strspn(text, NUMBER_BYTES),
                       text);
}

static struct weft_error *scan_hex(const char *text, struct quantity *ret) {
    char *end = NULL;
    errno = 0;
    uint64_t value = strtoull(text, &end, 16);
    if (errno || strspn(end, NUMBER_BYTES))
        return bad_number(text, "write at most 16 hexadecimal digits after 0x");
    *ret = (struct quantity){.value = cell_from_wide(value), .length = (size_t)(end - text)};
    return NULL;
}

/// Returns where the digits and the exponent end.
static const char *scan_decimal(const char *text, struct decimal *number) {
    size_t count = strspn(text, DIGITS);
    strbuf_add_bytes(&number->digits, text, count);
    text += count;
    if (*text == '.') {
        count = strspn(++text, DIGITS);
        strbuf_add_bytes(&number->digits, text, count);
        number->exponent = -(long)count;
        text += count;
    }
    if ((*text != 'e' && *text != 'E') || !is_digit(text[text[1] == '-' || text[1] == '+' ? 2 : 1]))
        return text;
    char *end = NULL;
    long exponent = strtol(text + 1, &end, 10);
    number->exponent += MAX(MIN(exponent, LARGEST_EXPONENT), -LARGEST_EXPONENT);
    return end;
}

/// The number as an integer, or null if it has a fraction or needs more than 64 bits.
static struct weft_cell exact_integer(const struct decimal *number) {
    long count = (long)number->digits.length;
    long whole_digits = count + number->exponent;
    wide_int value = 0;
    for (long i = 0; i < MAX(count, whole_digits); i++) {
        int digit = i < count ? number->digits.data[i] - '0' : 0;
        if (i < whole_digits)
            value = value * 10 + digit;
        if (value > UINT64_MAX || (i >= whole_digits && digit))
            return cell_null();
    }
    return cell_from_wide(value);
}

static const struct suffix *find_suffix(const char *text) {
    size_t length = strspn(text, NUMBER_BYTES);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (strlen(suffixes[i].name) == length && starts_with(text, suffixes[i].name))
            return &suffixes[i];
    return NULL;
}

static void decimal_free(struct decimal *number) {
    strbuf_free(&number->digits);
}

struct weft_error *quantity_scan(const char *text, struct quantity *ret) {
    if (starts_with(text, "0x") || starts_with(text, "0X"))
        return scan_hex(text, ret);

    AUTO(decimal_free) struct decimal number = {0};
    const char *end = scan_decimal(text, &number);
    TRY_ALLOC(!number.digits.failed);
    const struct suffix *suffix = find_suffix(end);
    if (!suffix)
        return bad_number(text, "the units are ns, us, ms and s for times, and k, M, G and T");
    number.exponent += suffix->exponent;

    struct weft_cell value = exact_integer(&number);
    if (value.type == WEFT_NULL) {
        strbuf_printf(&number.digits, "e%ld", number.exponent); // No point, so no locale.
        TRY_ALLOC(!number.digits.failed);
        value = cell_real(strtod(strbuf_text(&number.digits), NULL));
    }
    if (value.type == WEFT_NULL)
        return bad_number(text, "it is too large");
    *ret = (struct quantity){value, suffix->is_time, (size_t)(end - text) + strlen(suffix->name)};
    return NULL;
}

struct weft_error *quantity_parse_ns(const char *text, uint64_t *ret) {
    const char *remedy = "write a number and one of ns, us, ms and s, as in 1.5s or 100us";
    const char *start = text + strspn(text, " ");
    if (!quantity_starts(start))
        return error_usage(remedy, "'%s' is not a time", text);
    struct quantity time = {0};
    TRY(quantity_scan(start, &time));
    const char *rest = start + time.length;
    if (rest[strspn(rest, " ")] || (!time.is_time && cell_to_real(time.value) != 0))
        return error_usage(remedy, "'%s' is not a time", text);
    if (time.value.type == WEFT_REAL)
        return error_usage("a time is a whole number of nanoseconds, below 2^64",
                           "the time '%s' is out of range", text);
    *ret = time.value.natural;
    return NULL;
}

/// Appends three significant digits, and the first of `units` (each 1000 of the last) that fits.
static void add_scaled(struct strbuf *out, double value, const char *const *units) {
    bool whole = value == floor(value);
    for (; units[1] && fabs(value) >= 999.5; units++) {
        value /= 1000;
        whole = false;
    }
    int decimals = whole ? 0 : (fabs(value) < 99.95) + (fabs(value) < 9.995);
    number_printf(out, "%.*f%s", decimals, value, *units);
}

static void add_plain(struct strbuf *out, double value) {
    double size = fabs(value);
    if (size != 0 && (size < 0.1 || size >= 1e15))
        number_printf(out, "%.2g", value);
    else
        number_printf(out, "%.*f", size < 1000 ? 2 : 0, value);
}

const char *unit_name(enum unit unit) {
    static const char *const names[] = {[UNIT_NONE] = "",
                                        [UNIT_NS] = "ns",
                                        [UNIT_TIME] = "ns",
                                        [UNIT_COUNT] = "count",
                                        [UNIT_PERCENT] = "percent"};
    return names[unit];
}

void quantity_format(struct strbuf *out, double value, enum unit unit) {
    static const char *const times[] = {"ns", "us", "ms", "s", NULL};
    static const char *const counts[] = {"", "k", "M", "G", "T", "P", "E", NULL};
    static const char *const unscaled[] = {"", NULL};
    switch (unit) {
    case UNIT_NS:
        add_scaled(out, value, times);
        break;
    case UNIT_TIME:
        number_printf(out, "%.6fs", value / 1e9);
        break;
    case UNIT_COUNT: // Four digits take less room than "1.23k".
        add_scaled(out, value, fabs(value) < 9999.5 ? unscaled : counts);
        break;
    case UNIT_PERCENT:
        if (value > 0 && value < 0.05)
            strbuf_add(out, "<0.1%");
        else
            number_printf(out, "%.1f%%", value);
        break;
    case UNIT_NONE:
        add_plain(out, value);
        break;
    }
}

void quantity_format_cell(struct strbuf *out, struct weft_cell cell, enum unit unit) {
    if (cell.type == WEFT_NULL)
        strbuf_add(out, "-");
    else if (cell.type == WEFT_TEXT)
        strbuf_add(out, cell.text);
    else if (cell.type == WEFT_BOOL)
        strbuf_add(out, cell.boolean ? "yes" : "no");
    else if (cell.type == WEFT_ADDRESS || (unit == UNIT_NONE && cell.type != WEFT_REAL))
        number_add(out, cell);
    else
        quantity_format(out, cell_to_real(cell), unit);
}

void quantity_format_in(struct strbuf *out, const struct weft_table *table,
                        const struct column *column, uint32_t row, struct weft_cell cell) {
    enum unit unit =
        column->flags & COLUMN_ROW_UNIT ? table->row_unit(table->data, row) : column->unit;
    double value = column->flags & COLUMN_SIGNED && cell.type != WEFT_NULL ? cell_to_real(cell) : 0;
    if (value == 0)
        quantity_format_cell(out, cell, unit);
    else if (unit == UNIT_PERCENT)
        number_printf(out, "%+.*f%%", fabs(value) < 999.95, value);
    else {
        strbuf_add(out, value > 0 ? "+" : "");
        quantity_format(out, value, unit);
    }
}
