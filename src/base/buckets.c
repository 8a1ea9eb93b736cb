#include "base/buckets.h"

struct weft_error *buckets_init(struct buckets *buckets, struct bucket_source source,
                                const struct progress *progress) {
    size_t *starts = buckets->starts = array_new(source.keys + 2, sizeof *starts);
    TRY_ALLOC(starts);
    for (uint32_t id = 0; id < source.count; id++) {
        TRY(progress_step(progress, "sorting", id, 2 * source.count));
        size_t key = source.key_of(source.context, id);
        if (key < source.keys)
            starts[key + 2]++;
    }
    for (size_t i = 2; i < source.keys + 2; i++)
        starts[i] += starts[i - 1];

    TRY_ALLOC(buckets->ids = array_new(starts[source.keys + 1], sizeof *buckets->ids));
    for (uint32_t id = 0; id < source.count; id++) {
        TRY(progress_step(progress, "sorting", source.count + id, 2 * source.count));
        size_t key = source.key_of(source.context, id);
        if (key < source.keys)
            buckets->ids[starts[key + 1]++] = id;
    }
    buckets->keys = source.keys;
    return NULL;
}

void buckets_free(struct buckets *buckets) {
    free(buckets->ids);
    free(buckets->starts);
}
