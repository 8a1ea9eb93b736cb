#include "formats/etl/reader.h"

int etl_compare_moments(const void *left, const void *right) {
    const struct moment *a = left;
    const struct moment *b = right;
    return a->ticks != b->ticks ? COMPARE(a->ticks, b->ticks) : COMPARE(a->order, b->order);
}

struct weft_error *etl_text(struct etl_reader *r, struct cursor *c, const char **ret) {
    strbuf_truncate(&r->text, 0);
    read_wide_text(c, &r->text);
    TRY_ALLOC(!r->text.failed);
    *ret = r->text.length ? builder_string(r->builder, text_of(r->text.data)) : NULL;
    return NULL;
}

struct weft_error *etl_plan(struct etl_reader *r, struct change change) {
    change.at.order = r->changes.count;
    TRY_ALLOC(vec_push(&r->changes, change));
    return NULL;
}

void etl_count_loss(struct etl_reader *r, enum loss_cause cause, uint64_t count,
                    const struct buffer *buffer) {
    builder_loss(r->builder, &(struct loss_event){.cause = cause,
                                                  .count = count,
                                                  .time = UNKNOWN,
                                                  .cpu = NO_ID,
                                                  .source = NO_ID,
                                                  .offset = buffer ? buffer->offset : UNKNOWN});
}

struct weft_error *etl_malformed(struct etl_reader *r, const struct buffer *buffer,
                                 const struct record *record) {
    etl_count_loss(r, LOSS_MALFORMED_RECORD, 1, buffer);
    if (r->has_malformed)
        return NULL;
    r->has_malformed = true;
    unsigned type = record->hook < HOOK_CLASSIC ? record->hook : record->id;
    return builder_damage(r->builder,
                          input_damage(buffer->file->input, buffer->offset,
                                       "a record of type 0x%04x in this buffer does not fit its "
                                       "layout; it and any others like it are counted among the "
                                       "losses",
                                       type));
}

static void stacks_free(struct stacks *stacks) {
    for (size_t i = 0; i < stacks->threads.count; i++) {
        vec_free(&stacks->threads.items[i].samples);
        vec_free(&stacks->threads.items[i].waiting);
    }
    vec_free(&stacks->threads);
    vec_free(&stacks->halves);
    series_free(&stacks->times);
    series_free(&stacks->kernel);
    series_free(&stacks->user);
    series_free(&stacks->sampled);
    map_free(&stacks->further_halves);
    map_free(&stacks->key_ids);
    series_free(&stacks->first_use);
    vec_free(&stacks->uses);
    vec_free(&stacks->addresses);
}

static void images_free(struct images *images) {
    vec_free(&images->records);
    vec_free(&images->list);
    map_free(&images->places);
    map_free(&images->identity_ids);
    vec_free(&images->identities);
    vec_free(&images->prefixes);
    map_free(&images->spelling_ids);
    vec_free(&images->spellings);
}

void etl_reader_free(struct etl_reader *r) {
    for (size_t i = 0; i < r->members.count; i++)
        input_close(r->members.items[i]);
    vec_free(&r->members);
    vec_free(&r->files);
    strbuf_free(&r->text);
    vec_free(&r->runs);
    vec_free(&r->changes);
    vec_free(&r->tasks.records);
    vec_free(&r->tasks.lives);
    map_free(&r->tasks.latest);
    vec_free(&r->tasks.targets);
    images_free(&r->images);
    map_free(&r->sources.ids);
    vec_free(&r->sources.list);
    stacks_free(&r->stacks);
    map_free(&r->switches.pairs);
    vec_free(&r->switches.cpus);
}
