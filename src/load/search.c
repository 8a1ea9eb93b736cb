#include "load/search.h"

#include "base/map.h"
#include "base/strbuf.h"

enum {
    MOST_NAMED = 4,
};

/// Opens the trace that a member is or belongs to. Gives NULL if there is none, or if an earlier
/// member gave it. `parents` says of each folder so far whether it is a trace, since finding that
/// out takes a look at all its files.
static struct weft_error *open_candidate(const struct input *folder, size_t index,
                                         bool (*is_trace)(const struct input *input),
                                         struct map *parents, struct input **ret) {
    AUTO(input_cleanup) struct input *file = NULL;
    AUTO(error_cleanup) struct weft_error *unreadable = input_open_nth(folder, index, &file);
    TRY_ALLOC(!unreadable || unreadable->code != WEFT_ERROR_NO_MEMORY);
    if (unreadable || !is_trace(file))
        return NULL;
    uint32_t length = (uint32_t)(path_base(file->path) - file->path);
    uint64_t key = hash_bytes(hash_seed(parents), file->path, length);
    uint32_t known = map_get(parents, key, length);
    if (known != NO_ID) {
        *ret = known ? NULL : TAKE(file);
        return NULL;
    }
    AUTO(input_cleanup) struct input *parent = NULL;
    TRY(input_open_parent(folder, index, &parent));
    bool is_part = is_trace(parent);
    TRY_ALLOC(map_put(parents, key, length, is_part));
    *ret = is_part ? TAKE(parent) : TAKE(file);
    return NULL;
}

struct weft_error *search_for_trace(const struct input *folder,
                                    bool (*is_trace)(const struct input *input),
                                    struct input **ret) {
    AUTO(input_cleanup) struct input *found = NULL;
    AUTO(strbuf_free) struct strbuf names = {0};
    AUTO(map_free) struct map parents = {0};
    size_t count = 0;
    for (size_t i = 0; i < folder->member_count; i++) {
        AUTO(input_cleanup) struct input *candidate = NULL;
        TRY(open_candidate(folder, i, is_trace, &parents, &candidate));
        if (!candidate)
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
