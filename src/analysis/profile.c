#include "analysis/profile.h"

#include "analysis/event_columns.h"

enum {
    CACHED_COUNTS = 1 << 14, ///< About as many as stay in the cache.
};

static int event_rank(const struct event *event) {
    return strcmp(event->common, "cycles") == 0 ? 2 : event->is_clock;
}

struct weft_error *profile_events_find(const struct selection *s, struct profile_events *ret) {
    const struct weft_trace *trace = s->trace;
    const struct event *all = trace->source_events.list.items;
    size_t count = trace->source_events.list.count;
    AUTO_FREE uint64_t *samples = array_new(count, sizeof *samples);
    TRY_ALLOC(samples && (ret->ids = array_new(count, sizeof *ret->ids)));
    for (size_t i = 0; i < trace->sources.count; i++) {
        const struct source *source = &trace->sources.items[i];
        if (s->sources[i] && (s->sources_named || !source->at_switch))
            samples[source->event] += source->samples + s->sources_named;
    }

    size_t primary = 0;
    for (uint32_t id = 0; id < count; id++) {
        if (!samples[id])
            continue;
        uint32_t best = ret->count ? ret->ids[primary] : id;
        int lead = event_rank(&all[id]) - event_rank(&all[best]);
        if (lead > 0 || (lead == 0 && samples[id] > samples[best]))
            primary = ret->count;
        ret->ids[ret->count++] = id;
    }
    uint32_t first = ret->ids[primary];
    memmove(ret->ids + 1, ret->ids, primary * sizeof *ret->ids);
    ret->ids[0] = first;
    return NULL;
}

void profile_events_free(struct profile_events *events) {
    free(events->ids);
}

/// For each source, the position of its event in the profile. NULL if memory ran out.
static uint32_t *describe_sources(struct profile *profile) {
    const struct selection *s = &profile->grouping.selection;
    const struct weft_trace *trace = s->trace;
    AUTO_FREE uint32_t *of_event = array_new(trace->source_events.list.count, sizeof *of_event);
    AUTO_FREE uint32_t *of_source = array_new(trace->sources.count, sizeof *of_source);
    if (!of_event || !of_source)
        return NULL;
    for (uint32_t i = 0; i < profile->events.count; i++)
        of_event[profile->events.ids[i]] = i;
    for (size_t i = 0; i < trace->sources.count; i++) {
        const struct source *source = &trace->sources.items[i];
        of_source[i] = of_event[source->event];
        if (!s->sources[i] || !source->samples)
            continue;
        struct profile_sum *sum = &profile->sums[of_source[i]];
        sum->has_weights |= source->weight != UNKNOWN;
        sum->has_stacks |= source->stacks > 0;
        sum->from_reads |= source->from_reads;
        sum->is_traced |= source->is_traced;
    }
    return TAKE(of_source);
}

/// For each frame, a number that is equal for frames in the same function and the same inlined
/// functions. NULL if memory ran out.
static uint32_t *classify_frames(const struct code *code) {
    AUTO_FREE uint32_t *of_place = array_new(code->places.count, sizeof *of_place);
    AUTO_FREE uint32_t *of_frame = array_new(code->frames.count, sizeof *of_frame);
    AUTO(map_free) struct map classes = {0};
    if (!of_place || !of_frame)
        return NULL;
    for (size_t id = 0; id < code->places.count; id++) { // A caller comes before its inlines.
        const struct place *place = &code->places.items[id];
        of_place[id] = map_intern(&classes, place->function,
                                  place->caller == NO_ID ? NO_ID : of_place[place->caller]);
        if (of_place[id] == NO_ID)
            return NULL;
    }
    for (size_t id = 0; id < code->frames.count; id++)
        of_frame[id] = of_place[code->frames.items[id].place];
    return TAKE(of_frame);
}

/// Equal for the stacks that one count may stand for.
static uint64_t stack_key(const struct code *code, const uint32_t *classes, uint32_t stack) {
    if (!classes || stack == NO_ID)
        return key_of_pair(stack, NO_ID);
    return key_of_pair(code->stacks.items[stack].parent, classes[code->stacks.items[stack].frame]);
}

/// Finds the count that each sample belongs to.
struct counting {
    struct profile *profile;
    uint32_t *event_of_source;
    uint32_t *classes; ///< Of frames; NULL if each stack counts by itself.
    struct map indexes;
    uint32_t *direct; ///< Where few stacks recur often, the index plus one by stack and event.
};

static void counting_free(struct counting *counting) {
    free(counting->event_of_source);
    free(counting->classes);
    map_free(&counting->indexes);
    free(counting->direct);
}

/// Each sample takes two cache misses in turn, which can be started while earlier ones are added.
static void look_ahead(const struct counting *c, const struct weft_trace *trace, size_t id) {
    enum {
        NEAR = 8,
        FAR = 16,
    };
    const struct samples *all = &trace->samples;
    if (id + FAR >= all->stack.count)
        return;
    prefetch(&trace->code.stacks.items[series_id(&all->stack, id + FAR)]);
    map_prefetch(&c->indexes,
                 stack_key(&trace->code, c->classes, series_id(&all->stack, id + NEAR)),
                 c->event_of_source[series_id(&all->source, id + NEAR)]);
}

/// The index of a sample's count, which is added if need be. NO_ID if memory ran out.
static uint32_t find_count(struct counting *c, uint32_t id, struct stack_count key) {
    struct profile *profile = c->profile;
    struct grouping *grouping = &profile->grouping;
    const struct weft_trace *trace = grouping->selection.trace;
    if (!c->direct && c->indexes.count > CACHED_COUNTS)
        look_ahead(c, trace, id);
    if (grouping->keys & BY_OWNER)
        key.group =
            grouping_find(grouping, series_id(&trace->samples.thread, id), sample_cpu(trace, id));
    uint64_t column = (uint64_t)key.group * profile->events.count + key.event;
    if (column >= NO_ID)
        return NO_ID;
    uint32_t index =
        map_intern(&c->indexes, stack_key(&trace->code, c->classes, key.stack), (uint32_t)column);
    return index < profile->counts.count || vec_push(&profile->counts, key) ? index : NO_ID;
}

static struct weft_error *count_samples(struct counting *c) {
    struct profile *profile = c->profile;
    const struct selection *s = &profile->grouping.selection;
    const struct samples *all = &s->trace->samples;
    for (uint32_t id = 0; id < all->count; id++) {
        TRY(progress_step(&s->progress, "counting samples", id, all->count));
        if (!selection_has_sample(s, id))
            continue;
        struct stack_count key = {.stack = series_id(&all->stack, id),
                                  .event = c->event_of_source[series_id(&all->source, id)]};
        uint32_t unknown = 0;
        uint32_t *entry = c->direct && key.stack != NO_ID
                              ? &c->direct[key.stack * profile->events.count + key.event]
                              : &unknown;
        if (!*entry)
            TRY_ALLOC(*entry = find_count(c, id, key) + 1);
        struct stack_count *count = &profile->counts.items[*entry - 1];
        count->samples++;
        count->weight = add_known(count->weight, selection_weight(s, id));
    }
    return NULL;
}

static struct weft_error *count_stacks(struct profile *profile) {
    const struct weft_trace *trace = profile->grouping.selection.trace;
    AUTO(counting_free) struct counting c = {.profile = profile};
    TRY_ALLOC(c.event_of_source = describe_sources(profile));
    if (profile->whole_functions)
        TRY_ALLOC(c.classes = classify_frames(&trace->code));
    size_t pairs = trace->code.stacks.count * profile->events.count;
    if (pairs <= trace->samples.count && !(profile->grouping.keys & BY_OWNER))
        TRY_ALLOC(c.direct = array_new(pairs, sizeof *c.direct));
    TRY(count_samples(&c));
    for (size_t i = 0; i < profile->counts.count; i++) {
        struct profile_sum *sum = &profile->sums[profile->counts.items[i].event];
        sum->samples += profile->counts.items[i].samples;
        sum->weight = add_known(sum->weight, profile->counts.items[i].weight);
    }
    return NULL;
}

struct weft_error *profile_init(struct profile *profile, const struct weft_trace *trace,
                                const struct weft_table_options *options, unsigned keys) {
    TRY(grouping_init(&profile->grouping, trace, options, keys));
    selection_drop_switch_sources(&profile->grouping.selection);
    TRY(profile_events_find(&profile->grouping.selection, &profile->events));
    TRY_ALLOC(profile->sums = array_new(profile->events.count, sizeof *profile->sums));
    return count_stacks(profile);
}

struct weft_error *profile_before_walk(const struct profile *profile, size_t index) {
    TRY(progress_step(&profile->grouping.selection.progress, "walking stacks", index,
                      profile->counts.count));
    if (index % STACK_LANES)
        return NULL;
    uint32_t lanes[STACK_LANES];
    size_t count = MIN(STACK_LANES, profile->counts.count - index);
    for (size_t i = 0; i < count; i++)
        lanes[i] = profile->counts.items[index + i].stack;
    stacks_prefetch(&profile->grouping.selection.trace->code, lanes, count);
    return NULL;
}

struct weft_error *profile_add_row(struct profile *profile, uint32_t place) {
    TRY(check_table_size(profile->places.count + 1, profile->events.count));
    TRY_ALLOC(profile->places.count < NO_ID && vec_push(&profile->places, place) &&
              vec_extend(&profile->cells, profile->places.count * profile->events.count));
    return NULL;
}

struct weft_error *profile_warn_if_flat(struct weft_table *table) {
    const struct profile *profile = table->data;
    if (!table->row_count)
        return NULL;
    for (size_t i = 0; i < profile->events.count; i++) {
        if (profile->sums[i].has_stacks)
            return NULL;
    }
    struct error_context context = {.remedy =
                                        profile->grouping.selection.trace->advice->for_stacks};
    return warnings_add(&table->warnings, error_create(WEFT_ERROR_NO_DATA, &context,
                                                       "the samples have no call stacks"));
}

struct weft_error *profile_finish(struct weft_table *table,
                                  const struct weft_table_options *options) {
    struct profile *profile = table->data;
    vec_free(&profile->counts);
    TRY(grouping_warn_of_cpus(table));
    TRY(selection_warn_of_cuts(&profile->grouping.selection, &table->warnings));
    TRY(selection_explain_empty(&profile->grouping.selection, options, table));

    size_t groups_read = 0;
    for (size_t i = 0; i < profile->events.count; i++)
        groups_read += profile->sums[i].from_reads;
    bool has_ratio = false;
    for (size_t i = 0; i < table->columns.count; i++)
        has_ratio |= table->columns.items[i].formula != NULL;
    if (groups_read < 2 || !has_ratio || !(profile->grouping.keys & BY_CODE))
        return NULL;
    return warnings_add(
        &table->warnings,
        error_create(WEFT_ERROR_INEXACT, NULL,
                     "ratios by function are estimates: a sample is charged with all "
                     "that was counted since the last one, so short functions drift "
                     "to their thread's average"));
}

void profile_free(struct profile *profile) {
    grouping_free(&profile->grouping);
    profile_events_free(&profile->events);
    free(profile->sums);
    vec_free(&profile->counts);
    vec_free(&profile->places);
    vec_free(&profile->cells);
}
