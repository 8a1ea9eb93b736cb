/// The flat profile: self and total for each function, module, line, thread or CPU.
#include "analysis/profile.h"
#include "analysis/tables.h"

/// Where a key's samples went last.
struct key_state {
    uint32_t group; ///< Plus one; 0 until the key has a row.
    uint32_t row;
    uint32_t charged; ///< The last count that was added to the row, plus one.
};

struct rows {
    struct profile *profile;
    uint32_t *key_of_place; ///< Equal for places that the keys do not tell apart.
    uint32_t *key_of_frame; ///< NO_ID for a frame that has several places, or marks a cut.
    struct key_state *keys; ///< There are no more keys than places, and one for no place.
    struct map ids;         ///< (group, key) to row.
};

/// One count on its way up its stack. These are copies, which no store to a row can change.
struct charging {
    struct rows *rows;
    struct profile *profile;
    struct key_state *keys;
    struct stack_count count;
    uint32_t mark; ///< The count's index plus one.
};

static void rows_free(struct rows *rows) {
    free(rows->key_of_place);
    free(rows->key_of_frame);
    free(rows->keys);
    map_free(&rows->ids);
}

static struct weft_error *find_keys(struct rows *rows, const struct code *code, unsigned keys) {
    AUTO(map_free) struct map paths = {0};
    AUTO(map_free) struct map lines = {0};
    for (size_t id = 0; id < code->places.count && (keys & BY_CODE); id++) {
        const struct place *place = &code->places.items[id];
        uint32_t module = code->functions.items[place->function].module;
        uint32_t key = place->function;
        if (keys & BY_LINE) {
            key = map_intern(&paths, (uintptr_t)place->file, place->function);
            key = key == NO_ID ? NO_ID : map_intern(&lines, key, place->line);
        } else if (!(keys & BY_FUNCTION)) { // Each process has anonymous modules of its own.
            const char *path = module == NO_ID ? NULL : code->modules.items[module]->identity.path;
            key = map_intern(&paths, (uintptr_t)path, 0);
        }
        TRY_ALLOC(key != NO_ID);
        rows->key_of_place[id] = key + 1;
    }

    for (size_t id = 0; id < code->frames.count; id++) {
        uint32_t place = code->frames.items[id].place;
        bool simple = id >= CUT_KINDS && code->places.items[place].caller == NO_ID;
        rows->key_of_frame[id] = simple ? rows->key_of_place[place] : NO_ID;
    }
    return NULL;
}

static struct weft_error *find_row(struct rows *rows, uint32_t group, uint32_t key,
                                   uint32_t place) {
    struct profile *profile = rows->profile;
    uint32_t row = map_intern(&rows->ids, group, key);
    if (row >= profile->places.count) {
        TRY(profile_add_row(profile, place));
        TRY_ALLOC(row != NO_ID && series_set(&profile->grouping.of_row, row, group));
    }
    rows->keys[key] = (struct key_state){group + 1, row};
    return NULL;
}

/// Adds a count to the row of a key, but only once: recursion does not count twice. `place` is
/// read only if the row is new.
ALWAYS_INLINE struct weft_error *charge(const struct charging *c, uint32_t key,
                                        const uint32_t *place, bool is_self) {
    struct key_state *state = &c->keys[key];
    if (state->charged == c->mark)
        return NULL;
    if (UNLIKELY(state->group != c->count.group + 1))
        TRY(find_row(c->rows, c->count.group, key, *place));
    state->charged = c->mark;
    profile_charge(c->profile, state->row, &c->count, is_self);
    return NULL;
}

/// This loop sees every frame of every stack, so it looks at places only where code is inlined.
ALWAYS_INLINE struct weft_error *charge_totals(const struct charging *c, const struct code *code) {
    // The mark of a cut stack can pass for a function, but is in no module.
    uint32_t first_frame = c->profile->grouping.keys & (BY_FUNCTION | BY_LINE) ? 0 : CUT_KINDS;
    const struct stack *stacks = code->stacks.items;
    const uint32_t *key_of_frame = c->rows->key_of_frame;
    for (uint32_t stack = c->count.stack; stack != NO_ID; stack = stacks[stack].parent) {
        uint32_t frame = stacks[stack].frame;
        uint32_t key = key_of_frame[frame];
        if (LIKELY(key != NO_ID)) {
            TRY(charge(c, key, &code->frames.items[frame].place, false));
            continue;
        }
        uint32_t place = frame >= first_frame ? code->frames.items[frame].place : NO_ID;
        for (; place != NO_ID; place = code->places.items[place].caller)
            TRY(charge(c, c->rows->key_of_place[place], &place, false));
    }
    return NULL;
}

static struct weft_error *make_rows(struct profile *profile, bool self_only) {
    const struct code *code = &profile->grouping.selection.trace->code;
    const struct stack_count *counts = profile->counts.items;
    unsigned keys = profile->grouping.keys;
    AUTO(rows_free) struct rows rows = {.profile = profile};
    TRY_ALLOC(rows.key_of_place = array_new(code->places.count, sizeof *rows.key_of_place));
    TRY_ALLOC(rows.key_of_frame = array_new(code->frames.count, sizeof *rows.key_of_frame));
    TRY_ALLOC(rows.keys = array_new(code->places.count + 1, sizeof *rows.keys));
    TRY(find_keys(&rows, code, keys));
    for (uint32_t i = 0; i < profile->counts.count; i++) {
        bool has_totals = !self_only && (keys & BY_CODE);
        if (has_totals)
            TRY(profile_before_walk(profile, i));
        uint32_t leaf = walk_start(code, counts[i].stack).place;
        const struct charging c = {&rows, profile, rows.keys, counts[i], i + 1};
        TRY(charge(&c, leaf == NO_ID ? 0 : rows.key_of_place[leaf], &leaf, true));
        if (has_totals)
            TRY(charge_totals(&c, code));
    }
    return NULL;
}

static void free_data(void *data) {
    profile_free(data);
}

struct weft_error *report_table(const struct weft_trace *trace,
                                const struct weft_table_options *options,
                                struct weft_table *table) {
    unsigned keys = BY_FUNCTION;
    TRY(by_parse(options->by, BY_OWNER | BY_CODE, &keys));
    struct profile *profile = table_new_data(table, sizeof *profile, free_data);
    TRY_ALLOC(profile);
    profile->whole_functions = !(keys & BY_LINE);
    TRY(profile_init(profile, trace, options, keys));
    TRY(make_rows(profile, options->self));
    table_set_rows(table, NULL, profile->places.count);

    TRY(add_group_columns(table, keys));
    TRY(add_place_columns(table, keys));
    TRY(add_profile_columns(table, options->self ? FOCUS_SELF_ONLY : FOCUS_SELF));
    if ((keys & BY_LINE) && table->row_count)
        TRY(profile_warn_of_lines(table));
    return profile_finish(table, options);
}
