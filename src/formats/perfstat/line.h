/// One count as perf stat prints it, in either layout.
#pragma once

#include "base/cursor.h"
#include "base/error.h"

/// Fields that the line lacks are empty.
struct stat_line {
    struct text time;   ///< In seconds, at the end of the interval.
    struct text cpu;    ///< Its number.
    struct text thread; ///< "NAME-TID"
    struct text place;  ///< A core, die, socket or node: "S0-D0-C1".
    struct text cgroup;
    struct text value, unit, event;
    struct text running; ///< The percentage of the time for which the event had a counter.
};

enum line_kind {
    LINE_COUNT,
    LINE_METRIC, ///< Only a figure that perf derived.
    LINE_OTHER,
};

// csv.c

/// What -x was given. A zeroed one is not yet known.
struct csv_layout {
    char separator[8];
    bool has_running; ///< Its lines go on after the event's name.
};

/// Takes a line apart. The first line that is a count settles the layout.
enum line_kind stat_csv_parse(struct text text, struct csv_layout *layout, struct stat_line *ret);

// json.c

struct json_object;

/// Splits off the next flat object, and what lies before it. Empty if none is left.
struct text stat_json_next(struct text *rest);

/// Takes such an object apart. The line's texts lie in `*object`, which the caller releases.
MUST_CHECK struct weft_error *stat_json_parse(struct text text, struct json_object **object,
                                              enum line_kind *kind, struct stat_line *ret);

void stat_json_cleanup(struct json_object **object);

// number.c

struct stat_number {
    uint64_t value; ///< UNKNOWN if the text is no number, or too large a one.
    bool rounded;
};

/// Reads a number with either decimal mark, times ten to the power `scale`. If it `is_count`, a
/// lone mark before three digits groups them, since perf never prints three decimals.
struct stat_number stat_number_parse(struct text text, int scale, bool is_count);

static inline bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/// "<not counted>" or "<not supported>".
static inline bool is_uncounted(struct text value) {
    return text_starts_with(value, "<not ");
}

static inline bool is_milliseconds(struct text unit) {
    return unit.length >= strlen("msec") && strncasecmp(unit.data, "msec", strlen("msec")) == 0;
}

static inline struct text text_after(struct text text, size_t length) {
    return (struct text){text.data + length, text.length - length};
}
