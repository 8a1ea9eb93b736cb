/// The lines of `perf stat -x`:
///
///     [time] [CPUn | place, CPUs | thread]  value, unit, event  [cgroup] [variance%]  ns, percent
///
/// perf has no header and quotes nothing, and the separator may also be in names and be the
/// decimal mark. So a line is understood from the middle: a number, a unit, and then a name.
#include "formats/perfstat/line.h"

enum {
    MOST_FIELDS = 48,
    SEPARATOR_GUESSES = 8,
};

struct fields {
    struct text items[MOST_FIELDS + 2]; ///< Those past the end are empty.
    size_t count;
    const char *separator;
};

static struct text trim(struct text text) {
    while (text.length && text.data[0] == ' ')
        text = text_after(text, 1);
    while (text.length && text.data[text.length - 1] == ' ')
        text.length--;
    return text;
}

/// The length of the start of a field in which a separator is an ordinary character.
static size_t protected_length(struct text text) {
    if (text.length < 2 || (text.data[0] != '"' && !is_uncounted(text)))
        return 0;
    const char *end = memchr(text.data + 1, text.data[0] == '"' ? '"' : '>', text.length - 1);
    return end ? (size_t)(end + 1 - text.data) : 0;
}

static void split(struct text line, const char *separator, struct fields *ret) {
    *ret = (struct fields){.separator = separator};
    size_t length = strlen(separator);
    for (bool more = true; more && ret->count < MOST_FIELDS;) {
        size_t skip = protected_length(line);
        const char *end = memmem(line.data + skip, line.length - skip, separator, length);
        struct text field = {line.data, end ? (size_t)(end - line.data) : line.length};
        more = end != NULL;
        line = text_after(line, field.length + (more ? length : 0));
        field = trim(field);
        if (field.length >= 2 && field.data[0] == '"' && field.data[field.length - 1] == '"')
            field = trim((struct text){field.data + 1, field.length - 2});
        ret->items[ret->count++] = field;
    }
    while (ret->count && !ret->items[ret->count - 1].length)
        ret->count--;
}

static bool is_number(struct text text) {
    return stat_number_parse(text, 0, false).value != UNKNOWN;
}

static bool is_integer(struct text text) {
    for (size_t i = 0; i < text.length; i++) {
        if (!is_digit(text.data[i]))
            return false;
    }
    return text.length > 0;
}

static bool is_variance(struct text text) {
    return text.length && text.data[text.length - 1] == '%';
}

static bool has(struct text text, char c) {
    return text.length && memchr(text.data, c, text.length);
}

/// From the start of one field to the end of a later one.
static struct text join(struct text first, struct text last) {
    return (struct text){first.data, (size_t)(last.data + last.length - first.data)};
}

/// "S0", "S0-D0-C1" or "N0".
static bool is_place(struct text text) {
    return text.length >= 2 && (text.data[0] == 'S' || text.data[0] == 'N') &&
           is_digit(text.data[1]);
}

static bool is_thread(struct text text) {
    const char *dash = text.length ? memrchr(text.data, '-', text.length) : NULL;
    return dash && is_integer(text_after(text, (size_t)(dash + 1 - text.data)));
}

static bool is_cpu(struct text text) {
    return text_starts_with(text, "CPU") && is_integer(text_after(text, strlen("CPU")));
}

/// In a line whose value is damaged, the time must not pass for the value, and what follows it for
/// the unit.
static bool is_unit(struct text text) {
    return !text.length ||
           (is_letter(text.data[0]) && !is_cpu(text) && !is_place(text) && !is_thread(text));
}

/// Whether the separator that ended `event` was really a part of its name.
static bool name_goes_on(const struct fields *f, struct text event, struct text next) {
    size_t slashes = 0;
    for (size_t i = 0; i < event.length; i++)
        slashes += event.data[i] == '/';
    if (!next.length || is_number(next))
        return false;
    return slashes == 1 || has(next, '=') || text_is(next, "edge") ||
           (strchr("-:_", *f->separator) && !is_variance(next));
}

/// Reads the fields from the event's name, at `at`, to the end.
static bool read_tail(const struct fields *f, size_t at, struct stat_line *line) {
    const struct text *field = f->items;
    bool by_comma = strcmp(f->separator, ",") == 0;
    for (line->event = field[at++]; at < f->count && name_goes_on(f, line->event, field[at]); at++)
        line->event = join(line->event, field[at]);
    if (at == f->count)
        return !line->unit.length || is_milliseconds(line->unit);

    if (!is_number(field[at]) && !is_variance(field[at]))
        line->cgroup = field[at++];
    if (by_comma && is_integer(field[at]) && is_variance(field[at + 1]))
        at++;
    if (is_variance(field[at]))
        at++;
    if (at + 1 >= f->count || !is_number(field[at]) || !is_number(field[at + 1]))
        return false;
    line->running = field[at + 1];
    if (by_comma && is_integer(line->running) && is_integer(field[at + 2]) &&
        field[at + 2].length == 2)
        line->running = join(line->running, field[at + 2]);
    return true;
}

/// Reads the fields before the value, which is at `end`.
static bool read_head(const struct fields *f, size_t end, struct stat_line *line) {
    const struct text *field = f->items;
    size_t at = 0;
    bool split_decimals = strcmp(f->separator, ",") == 0 && has(line->running, ',');
    if (split_decimals && end && is_integer(field[end - 1]) && is_integer(line->value) &&
        !(end >= 2 && is_place(field[end - 2])))
        line->value = join(field[--end], line->value);

    if (at < end && text_is(field[at], "summary"))
        at++;
    else if (at < end && is_number(field[at]))
        line->time = field[at++];
    if (at == end)
        return true;
    if (at + 1 == end && is_cpu(field[at]))
        line->cpu = text_after(field[at], strlen("CPU"));
    else if (is_place(field[at]) &&
             (at + 1 == end ? !is_thread(field[at]) : at + 2 == end && is_integer(field[at + 1])))
        line->place = field[at];
    else
        line->thread = join(field[at], field[end - 1]);
    return !line->thread.length || is_thread(line->thread);
}

static enum line_kind parse_with(struct text text, const char *separator, struct stat_line *ret) {
    struct fields f;
    split(text, separator, &f);
    for (size_t at = 0; at + 2 < f.count; at++) {
        struct text event = f.items[at + 2];
        *ret = (struct stat_line){.value = f.items[at], .unit = f.items[at + 1]};
        bool is_name = event.length && !is_number(event) && !is_uncounted(event);
        if (is_name && (is_number(ret->value) || is_uncounted(ret->value)) && is_unit(ret->unit) &&
            read_tail(&f, at + 2, ret) && read_head(&f, at, ret))
            return LINE_COUNT;
    }
    // A further metric of the event above leaves its value, unit and name empty.
    for (size_t at = 0; at + 2 < f.count; at++) {
        if (!f.items[at].length && !f.items[at + 1].length && !f.items[at + 2].length)
            return LINE_METRIC;
    }
    return f.count ? LINE_OTHER : LINE_METRIC;
}

/// Tries as separators the texts that start at `at`, longest first.
static bool guess_at(struct text text, size_t at, struct csv_layout *layout,
                     struct stat_line *ret) {
    size_t most = 0;
    while (most + 1 < sizeof layout->separator && at + most < text.length && text.data[at + most] &&
           !is_digit(text.data[at + most]) && !is_letter(text.data[at + most]))
        most++;
    for (size_t length = most; length > 0; length--) {
        struct csv_layout guess = {0};
        memcpy(guess.separator, text.data + at, length);
        if (parse_with(text, guess.separator, ret) != LINE_COUNT)
            continue;
        guess.has_running = ret->running.length > 0;
        if (guess.has_running || strchr(",;\t|", *guess.separator)) {
            *layout = guess;
            return true;
        }
    }
    return false;
}

enum line_kind stat_csv_parse(struct text text, struct csv_layout *layout, struct stat_line *ret) {
    if (*layout->separator) {
        enum line_kind kind =
            parse_with(*layout->separator == ' ' ? trim(text) : text, layout->separator, ret);
        // A line that ends early may have been cut in the middle of the event's name.
        return kind == LINE_COUNT && layout->has_running && !ret->running.length ? LINE_OTHER
                                                                                 : kind;
    }
    // The separator is what follows the value, and so a digit, a '>' or a closing quote.
    text = trim(text);
    for (size_t at = 1, guesses = 0; at < text.length && guesses < SEPARATOR_GUESSES; at++) {
        char before = text.data[at - 1];
        if ((!is_digit(before) && before != '>' && before != '"') || is_digit(text.data[at]) ||
            text.data[at] == '"')
            continue;
        guesses++;
        if (guess_at(text, at, layout, ret))
            return LINE_COUNT;
    }
    return LINE_OTHER;
}
