#include "table/number.h"

#include "table/cell.h"

#include <float.h>
#include <locale.h>

enum {
    LONGEST_NUMBER = 48
};

void number_printf(struct strbuf *out, const char *format, ...) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain) {
        out->failed = true;
        return;
    }
    locale_t previous = uselocale(plain);
    va_list args;
    va_start(args, format);
    strbuf_vprintf(out, format, args);
    va_end(args);
    uselocale(previous);
    freelocale(plain);
}

#define DECADE(tens)                                                                               \
    tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"

static size_t count_digits(uint64_t value) {
    size_t count = 1;
    for (; value >= 10000; value /= 10000)
        count += 4;
    return count + (value >= 10) + (value >= 100) + (value >= 1000);
}

/// Most of a large CSV file comes from here, so it writes in place, two digits at a time.
static void add_digits(struct strbuf *out, uint64_t value) {
    static const char pairs[] = DECADE("0") DECADE("1") DECADE("2") DECADE("3") DECADE("4")
        DECADE("5") DECADE("6") DECADE("7") DECADE("8") DECADE("9");
    size_t left = count_digits(value);
    char *digits = strbuf_extend(out, left);
    if (!digits)
        return;
    for (; left >= 2; left -= 2, value /= 100)
        memcpy(digits + left - 2, &pairs[value % 100 * 2], 2);
    if (left)
        *digits = (char)('0' + value);
}

static void add_address(struct strbuf *out, uint64_t value) {
    char digits[LONGEST_NUMBER];
    size_t start = sizeof digits;
    do {
        digits[--start] = "0123456789abcdef"[value % 16];
        value /= 16;
    } while (value);
    digits[--start] = 'x';
    digits[--start] = '0';
    strbuf_add_bytes(out, digits + start, sizeof digits - start);
}

/// Appends the decimals of `fraction` / 2^`bits`, stopping once they are within `margin` of it.
static void add_decimals(struct strbuf *out, wide_int fraction, int bits, wide_int margin) {
    wide_int one = (wide_int)1 << bits;
    char digits[LONGEST_NUMBER] = ".";
    size_t length = 1;
    bool down = false;
    bool up = false;
    while (!down && !up) {
        fraction *= 10;
        margin *= 10;
        digits[length++] = (char)('0' + (fraction >> bits));
        fraction &= one - 1;
        down = fraction < margin;
        up = one - fraction < margin;
    }
    if (up && (!down || fraction * 2 > one))
        digits[length - 1]++; // Never a 9: rounding up would have ended the loop a digit sooner.
    strbuf_add_bytes(out, digits, length);
}

/// printf is slow and gives needless digits, so reals of ordinary size are done in fixed point.
__attribute__((noinline)) static void add_real(struct strbuf *out, double value) {
    double size = fabs(value);
    if (size != 0 && (size < 1e-9 || size >= 1e15)) {
        number_printf(out, "%.17g", value);
        return;
    }
    if (value < 0)
        strbuf_add_char(out, '-');
    uint64_t whole = (uint64_t)size;
    add_digits(out, whole);

    // Count in quarters of the last bit. The next real below a power of two is half as far.
    int exponent = 0;
    double mantissa = frexp(size, &exponent);
    int bits = DBL_MANT_DIG + 2 - exponent;
    uint64_t fraction = (uint64_t)ldexp(size - (double)whole, bits);
    add_decimals(out, fraction, bits, mantissa == 0.5 ? 1 : 2);
}

void number_add(struct strbuf *out, struct weft_cell cell) {
    if (cell.type == WEFT_REAL) {
        add_real(out, cell.real);
    } else if (cell.type == WEFT_BOOL) {
        strbuf_add(out, cell.boolean ? "true" : "false");
    } else if (cell.type == WEFT_ADDRESS) {
        add_address(out, cell.natural);
    } else if (cell.type == WEFT_INT && cell.integer < 0) {
        strbuf_add_char(out, '-');
        add_digits(out, 0 - cell.natural);
    } else {
        add_digits(out, cell.natural);
    }
}

void number_add_grouped(struct strbuf *out, uint64_t value) {
    uint64_t scale = 1;
    while (value / scale >= 1000)
        scale *= 1000;
    add_digits(out, value / scale);
    while (scale /= 1000)
        strbuf_printf(out, ",%03u", (unsigned)(value / scale % 1000));
}
