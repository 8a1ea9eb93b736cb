#include "analysis/traced_items.h"

#include "base/bisect.h"
#include "base/strbuf.h"

#include <errno.h>
#include <inttypes.h>

enum {
    MOST_LISTED_TIDS = 8,
    BATCH = 1024,
    STEPS_PER_REPORT = 4096,
};

static bool ever_selected(const struct selection *s, uint32_t id) {
    const struct thread *thread = &s->trace->threads.items[id];
    bool named = !s->names;
    for (uint32_t i = 0; i < thread->name_count && !named; i++)
        named = s->names[thread->first_name + i];
    return named && s->threads[id];
}

struct weft_error *traced_threads_init(struct traced_threads *threads,
                                       const struct weft_trace *trace,
                                       const struct weft_table_options *options) {
    *threads = (struct traced_threads){0};
    TRY(selection_init(&threads->selection, trace, options));
    const struct pt_thread *thread = NULL;
    for (uint32_t i = 0; (thread = pt_thread_at(trace, i)); i++) {
        if (ever_selected(&threads->selection, thread->thread) && (thread->items || options->tid))
            TRY_ALLOC(vec_push(&threads->indexes, i));
    }
    return NULL;
}

struct weft_error *traced_threads_require(const struct traced_threads *threads) {
    if (threads->indexes.count)
        return NULL;
    const struct weft_trace *trace = threads->selection.trace;
    AUTO(strbuf_free) struct strbuf tids = {0};
    size_t count = 0;
    for (uint32_t i = 0; pt_thread_at(trace, i); i++) {
        if (pt_thread_at(trace, i)->items && count++ < MOST_LISTED_TIDS)
            strbuf_printf(&tids, "%s%u", tids.length ? ", " : "the traced tids are ",
                          traced_tid(trace, i));
    }
    if (count > MOST_LISTED_TIDS)
        strbuf_printf(&tids, " and %zu more, which 'weft threads' lists", count - MOST_LISTED_TIDS);
    struct error_context context = {.file = trace->path, .remedy = tids.data};
    return error_create(WEFT_ERROR_NO_DATA, &context,
                        count ? "no traced thread is selected"
                              : "its Intel PT data belongs to none of its threads");
}

struct weft_error *traced_threads_explain_empty(const struct traced_threads *threads,
                                                struct weft_table *table) {
    if (table->row_count)
        return NULL;
    struct weft_error *why = traced_threads_require(threads);
    struct error_context context = {.remedy = "'weft instructions --info' shows what there is"};
    if (!why)
        why = error_create(WEFT_ERROR_NO_DATA, &context, "no traced instruction is selected");
    return warnings_add(&table->warnings, why);
}

void traced_threads_free(struct traced_threads *threads) {
    selection_free(&threads->selection);
    vec_free(&threads->indexes);
}

/// Only the items before the first reading of the clock have no time.
static bool is_before(struct weft_cursor *cursor, uint64_t id, uint64_t time) {
    uint64_t found = weft_cursor_go_to(cursor, id) ? pt_cursor_item(cursor).time : UNKNOWN;
    return found == UNKNOWN || found < time;
}

/// The first item at or after `time`.
static uint64_t first_id_from(struct weft_cursor *cursor, uint64_t time) {
    return BISECT(id, 0, weft_cursor_item_count(cursor), is_before(cursor, id, time));
}

static struct weft_error *select_ids(struct item_walk *walk) {
    const struct selection *s = walk->selection;
    walk->end_id = weft_cursor_item_count(walk->cursor);
    if (!s->has_time)
        return NULL;
    if (!s->trace->pt.conversion.mult)
        return error_create(
            WEFT_ERROR_NO_DATA,
            &(struct error_context){.file = s->trace->path, .remedy = "choose items by their ids"},
            "--time cannot work: the trace has no clock");
    walk->first_id = first_id_from(walk->cursor, s->from);
    walk->end_id = MAX(walk->first_id, first_id_from(walk->cursor, s->to));
    return NULL;
}

static struct weft_error *parse_id(const struct traced_threads *threads,
                                   const struct item_walk *walk, const char *text, uint64_t *id) {
    char *end = NULL;
    errno = 0;
    *id = strtoull(text, &end, starts_with(text, "0x") || starts_with(text, "0X") ? 16 : 10);
    if (!is_digit(*text) || *end || errno)
        return error_usage(NULL, "--id takes a decimal or hexadecimal number, not '%s'", text);
    if (threads->indexes.count > 1)
        return error_usage("choose one with --tid", "--id is ambiguous: %zu threads are selected",
                           threads->indexes.count);
    if (weft_cursor_has_id(walk->cursor, *id))
        return NULL;
    return error_usage(NULL, "invalid instruction id %s: the thread has %" PRIu64 " items", text,
                       weft_cursor_item_count(walk->cursor));
}

struct weft_error *item_walk_init(struct item_walk *walk, const struct traced_threads *threads,
                                  uint32_t index, const struct weft_table_options *options) {
    const struct weft_trace *trace = threads->selection.trace;
    *walk = (struct item_walk){.selection = &threads->selection,
                               .thread = pt_thread_at(trace, index)->thread,
                               .events = options->events || options->only_events,
                               .instructions = !options->only_events,
                               .left = options->count ? options->count : UNKNOWN};
    TRY(pt_cursor_open(trace, index, &walk->cursor));
    TRY(select_ids(walk));
    uint64_t id = options->forwards ? 0 : UNKNOWN;
    if (options->id)
        TRY(parse_id(threads, walk, options->id, &id));
    int64_t start = options->forwards   ? (int64_t)MAX(id, walk->first_id)
                    : id < walk->end_id ? (int64_t)id
                                        : (int64_t)walk->end_id - 1;
    int64_t skip = (int64_t)MIN(options->skip, weft_cursor_item_count(walk->cursor));
    weft_cursor_set_forwards(walk->cursor, options->forwards);
    weft_cursor_seek(walk->cursor, options->forwards ? start + skip : start - skip,
                     WEFT_SEEK_BEGINNING);
    return NULL;
}

/// The items of the selected time from the current one on.
static uint64_t items_ahead(const struct item_walk *walk) {
    uint64_t id = weft_cursor_id(walk->cursor);
    return weft_cursor_is_forwards(walk->cursor) ? walk->end_id - id : id + 1 - walk->first_id;
}

bool item_walk_goes_on(struct item_walk *walk) {
    if (UNLIKELY(++walk->steps % STEPS_PER_REPORT == 0) && !walk->cancellation) {
        uint64_t total = walk->end_id - walk->first_id;
        walk->cancellation = progress_report(&walk->selection->progress, "following instructions",
                                             total - items_ahead(walk), total);
    }
    return !walk->cancellation;
}

static bool looks_at_each_item(const struct item_walk *walk) {
    return selection_splits_threads(walk->selection) || walk->selection->names;
}

bool item_walk_admits(const struct item_walk *walk) {
    if (!looks_at_each_item(walk))
        return true;
    const struct selection *s = walk->selection;
    struct pt_item item = pt_cursor_item(walk->cursor);
    return selection_has_thread(s, walk->thread, item.time) && id_list_has(&s->cpus, item.cpu) &&
           (!s->during || (item.execution != NO_ID && s->during[item.execution]));
}

/// Moves past one item, or past up to `most` instructions.
static uint64_t move_on(struct item_walk *walk, uint64_t most) {
    struct weft_cursor *cursor = walk->cursor;
    uint64_t addresses[BATCH];
    most = MIN(most, BATCH);
    most = MIN(most, items_ahead(walk));
    size_t count = looks_at_each_item(walk) ? 0 : weft_cursor_read(cursor, addresses, most);
    if (!count)
        weft_cursor_next(cursor);
    return MAX(count, 1);
}

bool item_walk_find(struct item_walk *walk) {
    for (; walk->left && item_walk_is_inside(walk) && item_walk_goes_on(walk);
         move_on(walk, BATCH)) {
        enum weft_item_kind kind = weft_cursor_kind(walk->cursor);
        bool is_shown = kind == WEFT_ITEM_INSTRUCTION ? walk->instructions
                                                      : kind == WEFT_ITEM_ERROR || walk->events;
        if (is_shown && item_walk_admits(walk))
            return true;
    }
    return false;
}

uint64_t item_walk_pass(struct item_walk *walk, uint64_t most) {
    bool is_counted = weft_cursor_kind(walk->cursor) == WEFT_ITEM_INSTRUCTION;
    uint64_t count = move_on(walk, MIN(most, walk->left));
    walk->left -= is_counted ? count : 0;
    return count;
}

struct weft_error *check_moves(const struct weft_cursor *cursor) {
    const struct weft_error *failure = weft_cursor_failure(cursor);
    if (!failure)
        return NULL;
    struct error_context context = {.file = failure->file, .remedy = failure->remedy};
    return error_create(failure->code, &context, "%s", failure->cause);
}

struct weft_error *item_walk_finish(struct item_walk *walk) {
    return walk->cancellation ? TAKE(walk->cancellation) : check_moves(walk->cursor);
}

void item_walk_free(struct item_walk *walk) {
    error_destroy(walk->cancellation);
    weft_cursor_close(walk->cursor);
}

struct weft_cursor *item_finder_go(struct item_finder *finder, uint32_t index, uint64_t id) {
    size_t slot = index % COUNT_OF(finder->cursors);
    struct weft_cursor **cursor = &finder->cursors[slot];
    if (!*cursor || finder->owners[slot] != index) {
        weft_cursor_close(TAKE(*cursor));
        finder->owners[slot] = index;
        error_destroy(pt_cursor_open(finder->trace, index, cursor));
    }
    return *cursor && weft_cursor_go_to(*cursor, id) ? *cursor : NULL;
}

void item_finder_free(struct item_finder *finder) {
    for (size_t i = 0; i < COUNT_OF(finder->cursors); i++)
        weft_cursor_close(finder->cursors[i]);
}
