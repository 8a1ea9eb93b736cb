#include "load/search.h"

#include "base/strbuf.h"

enum {
    MOST_NAMED = 4,
};

/// Opens the trace that a member is or belongs to. Gives NULL if there is none.
static struct weft_error *open_candidate(const struct input *folder, size_t index,
                                         bool (*is_trace)(const struct input *input),
                                         struct input **ret) {
    AUTO(input_cleanup) struct input *file = NULL;
    AUTO(error_cleanup) struct weft_error *unreadable = input_open_nth(folder, index, &file);
    TRY_ALLOC(!unreadable || unreadable->code != WEFT_ERROR_NO_MEMORY);
    if (unreadable || !is_trace(file))
        return NULL;
    AUTO(input_cleanup) struct input *parent = NULL;
    TRY(input_open_parent(folder, index, &parent));
    *ret = is_trace(parent) ? TAKE(parent) : TAKE(file);
    return NULL;
}

struct weft_error *search_for_trace(const struct input *folder,
                                    bool (*is_trace)(const struct input *input),
                                    struct input **ret) {
    AUTO(input_cleanup) struct input *found = NULL;
    AUTO(strbuf_free) struct strbuf names = {0};
    size_t count = 0;
    for (size_t i = 0; i < folder->member_count; i++) {
        AUTO(input_cleanup) struct input *candidate = NULL;
        TRY(open_candidate(folder, i, is_trace, &candidate));
        if (!candidate || (found && strcmp(found->path, candidate->path) == 0))
            continue;
        if (++count <= MOST_NAMED + 1) {
            strbuf_separate(&names, ", ");
            strbuf_add(&names, count > MOST_NAMED ? "..." : input_name_in(folder, candidate));
        }
        input_close(found);
        found = TAKE(candidate);
    }
    TRY_ALLOC(!names.failed);
    if (count > 1)
        return input_has_several(folder, count, strbuf_text(&names));
    *ret = TAKE(found);
    return NULL;
}
