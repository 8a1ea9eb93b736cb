/// Says what makes recordings hard to compare.
#include "analysis/diff_state.h"

#include <inttypes.h>

static const char *const side_names[SIDES] = {"before", "after"};

/// A file of symbols that is missing for one recording is missing for all of that build.
static bool is_repeat(const struct warnings *earlier, const struct weft_error *warning) {
    for (size_t i = 0; warning->code == WEFT_ERROR_SYMBOLS && i < earlier->list.count; i++) {
        if (strcmp(earlier->list.items[i]->cause, warning->cause) == 0)
            return true;
    }
    return false;
}

struct weft_error *diff_copy_warnings(const struct warnings *from, const char *path,
                                      struct warnings *to) {
    for (size_t i = 0; i < from->list.count; i++) {
        AUTO(error_cleanup) struct weft_error *copy = diff_error_about(from->list.items[i], path);
        if (!is_repeat(to, copy))
            TRY(warnings_add(to, TAKE(copy)));
    }
    return NULL;
}

struct weft_error *diff_error_about(const struct weft_error *error, const char *path) {
    if (error->code == WEFT_ERROR_NO_MEMORY)
        return error_no_memory();
    // It may be about another file, such as a module, and must still say which recording it is of.
    bool elsewhere = error->file && !starts_with(error->file, path);
    struct error_context context = {.file = error->file && !elsewhere ? error->file : path,
                                    .has_offset = error->offset >= 0 && !elsewhere,
                                    .offset = (uint64_t)error->offset,
                                    .remedy = error->remedy};
    return error_create(error->code, &context, "%s%s%s", elsewhere ? error->file : "",
                        elsewhere ? ": " : "", error->cause);
}

#define WARN(warnings, advice, ...)                                                                \
    warnings_add(warnings, error_create(WEFT_ERROR_INEXACT,                                        \
                                        &(struct error_context){.remedy = (advice)}, __VA_ARGS__))

static bool was_seen(const struct diff *diff, const struct measure *measure, enum side side) {
    return diff->rows.items[measure->whole].sides[side].all.sum > 0;
}

/// Lists the measures that one side has values of and the other lacks.
static void list_lone_measures(const struct diff *diff, enum side side, struct strbuf *list) {
    for (size_t i = 0; i < diff->measures.count; i++) {
        const struct measure *measure = &diff->measures.items[i];
        if (was_seen(diff, measure, side) && !measure_is_shared(measure)) {
            strbuf_separate(list, ", ");
            strbuf_add(list, measure->name);
        }
    }
}

/// Whether any measure that the rows are about is on both sides.
static bool can_compare(const struct diff *diff) {
    for (size_t i = 0; i < diff->measures.count; i++) {
        const struct measure *measure = &diff->measures.items[i];
        if (measure_is_shared(measure) && (measure->has_rows || diff->by == DIFF_BY_ALL))
            return true;
    }
    return false;
}

static struct weft_error *check_lone_measures(const struct diff *diff, struct warnings *warnings) {
    AUTO(strbuf_free) struct strbuf text = {0};
    for (enum side side = BEFORE; side < SIDES; side++) {
        AUTO(strbuf_free) struct strbuf list = {0};
        list_lone_measures(diff, side, &list);
        text.failed |= list.failed;
        if (list.length)
            strbuf_printf(&text, "%sonly %s has %s", text.length ? ", and " : "", side_names[side],
                          list.data);
    }
    TRY_ALLOC(!text.failed);
    if (can_compare(diff))
        return text.length ? WARN(warnings, NULL, "not compared: %s", text.data) : NULL;
    struct error_context context = {
        .remedy = "record both with the same events; if two names mean one event, give "
                  "--event-name OLD=NEW"};
    return error_create(WEFT_ERROR_NO_DATA, &context, "the two sides measure nothing in common%s%s",
                        text.length ? ": " : "", strbuf_text(&text));
}

static struct weft_error *check_measure(const struct diff *diff, const struct measure *measure,
                                        struct warnings *warnings) {
    uint32_t with = measure->sides[BEFORE].recordings + measure->sides[AFTER].recordings;
    uint32_t all = diff->recordings[BEFORE] + diff->recordings[AFTER];
    if (with < all)
        TRY(WARN(warnings, NULL,
                 "%s is in only %" PRIu32 " of the %" PRIu32
                 " recordings, and the means are theirs",
                 measure->name, with, all));
    if (measure->mixed_scopes)
        TRY(WARN(warnings, "record all with the same rights and modifiers",
                 "%s does not count the same modes (user, kernel) in every recording",
                 measure->name));
    if (measure->unweighted)
        TRY(WARN(warnings, NULL,
                 "the period of %s is unknown, so its samples are compared as if it were the same",
                 measure->event));
    return NULL;
}

static struct weft_error *check_naming(const struct diff *diff, struct warnings *warnings) {
    if ((diff->by & DIFF_BY_WAIT) && diff_is_unevenly_named(diff, NO_ID))
        return WARN(warnings, "record all with stacks at switches, and keep their symbols",
                    "only some recordings name where threads waited, so each thread's waits are "
                    "compared as a whole");
    for (uint32_t id = 0; id < diff->module_namings.count; id++) {
        if (diff_is_unevenly_named(diff, id))
            TRY(WARN(warnings, "give --symbols a folder with each build's file",
                     "%s has names in only some recordings, so it is compared as a whole",
                     diff_name(&diff->names, id)));
    }
    return NULL;
}

/// The module, or else the thread name, with most of a measure on one side and none on the other;
/// NO_ID unless it has over a quarter.
static struct weft_error *find_lone_name(const struct diff *diff, uint32_t measure, enum side side,
                                         uint32_t *ret) {
    struct presence {
        uint64_t sums[SIDES];
    };
    AUTO_FREE struct presence *names = array_new(diff->names.list.count, sizeof *names);
    TRY_ALLOC(names);
    for (size_t i = 0; i < diff->rows.count; i++) {
        const struct diff_row *row = &diff->rows.items[i];
        uint32_t name = diff->by & DIFF_BY_CODE ? row->key.module : row->key.thread;
        if (row->key.measure != measure || row->key.level != ROW_PLAIN || name == NO_ID)
            continue;
        for (enum side each = BEFORE; each < SIDES; each++)
            names[name].sums[each] = add_known(names[name].sums[each], row->sides[each].all.sum);
    }
    uint64_t most = diff->rows.items[diff->measures.items[measure].whole].sides[side].all.sum / 4;
    *ret = NO_ID;
    for (uint32_t id = 0; id < diff->names.list.count; id++) {
        if (names[id].sums[side] > most && !names[id].sums[AFTER - side]) {
            most = names[id].sums[side];
            *ret = id;
        }
    }
    return NULL;
}

/// Two builds are often kept side by side under two names.
static struct weft_error *suggest_rename(const struct diff *diff, struct warnings *warnings) {
    uint32_t measure = 0;
    while (measure < diff->measures.count && !(diff->measures.items[measure].has_rows &&
                                               measure_is_shared(&diff->measures.items[measure])))
        measure++;
    const char *names[SIDES] = {0};
    for (enum side side = BEFORE; side < SIDES && measure < diff->measures.count; side++) {
        uint32_t id = NO_ID;
        TRY(find_lone_name(diff, measure, side, &id));
        names[side] = diff_name(&diff->names, id);
    }
    if (!names[BEFORE] || !names[AFTER])
        return NULL;
    AUTO(arena_free) struct arena strings = {0};
    const char *remedy = arena_printf(&strings, "if they are the same, give --rename '%s=%s'",
                                      names[BEFORE], names[AFTER]);
    return WARN(warnings, remedy, "%s is seen only before, and %s only after", names[BEFORE],
                names[AFTER]);
}

struct weft_error *diff_check(const struct diff *diff, struct warnings *warnings) {
    TRY(check_lone_measures(diff, warnings));
    for (size_t i = 0; i < diff->measures.count; i++) {
        const struct measure *measure = &diff->measures.items[i];
        if (measure_is_shared(measure) &&
            (was_seen(diff, measure, BEFORE) || was_seen(diff, measure, AFTER)))
            TRY(check_measure(diff, measure, warnings));
    }
    if (diff->with_wakeups && diff->without_wakeups)
        TRY(WARN(warnings, "compare the sum of wait_ns and ready_ns",
                 "only some recordings have wake-ups; in the others, wait_ns includes the time "
                 "from a wake-up to the CPU"));
    TRY(check_naming(diff, warnings));
    return suggest_rename(diff, warnings);
}
