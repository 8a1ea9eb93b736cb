#include "base/nearest.h"

#include <ctype.h>

enum {
    LONGEST_NAME = 128,
    MOST_CHOICES = 40,
};

static int folded(char c) {
    return c == '-' ? '_' : tolower((unsigned char)c);
}

/// Edits from one name to the other. Swapping two neighbours is one edit, and case is none.
static size_t edit_distance(const char *a, const char *b) {
    size_t a_length = strnlen(a, LONGEST_NAME);
    size_t b_length = strnlen(b, LONGEST_NAME);
    size_t rows[3][LONGEST_NAME + 1] = {{0}};
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i - 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            size_t replace = above[j - 1] + (folded(a[i - 1]) != folded(b[j - 1]));
            row[j] = MIN(replace, MIN(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = MIN(row[j], rows[(i - 2) % 3][j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void nearest_offer(struct nearest *nearest, const char *name) {
    if (nearest->offers++ < MOST_CHOICES) {
        strbuf_separate(&nearest->choices, ", ");
        strbuf_add(&nearest->choices, name);
    }

    size_t length = strlen(nearest->wanted);
    size_t distance = edit_distance(nearest->wanted, name);
    bool near = distance <= MAX(length / 3, 1) && distance < MAX(length, 2);
    // An unfinished name is far in edits, yet clear: "duration" for "duration_ns".
    if (!near && length >= 3 && strcasestr(name, nearest->wanted)) {
        near = true;
        distance += strncasecmp(name, nearest->wanted, length) ? LONGEST_NAME : 0;
    }
    if (near && (!nearest->best || distance < nearest->distance)) {
        nearest->best = name;
        nearest->distance = distance;
    }
}

struct weft_error *nearest_error(struct nearest *nearest, const char *kind) {
    AUTO(strbuf_free) struct strbuf remedy = {0};
    if (nearest->best)
        strbuf_printf(&remedy, "did you mean '%s'?", nearest->best);
    else if (nearest->offers)
        strbuf_printf(&remedy, "choose from %s%s", strbuf_text(&nearest->choices),
                      nearest->offers > MOST_CHOICES ? ", ..." : "");
    remedy.failed |= nearest->choices.failed;
    nearest_free(nearest);
    TRY_ALLOC(!remedy.failed);
    return error_usage(remedy.data, "unknown %s '%s'", kind, nearest->wanted);
}

void nearest_free(struct nearest *nearest) {
    strbuf_free(&nearest->choices);
}
