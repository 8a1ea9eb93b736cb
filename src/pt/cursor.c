/// A cursor holds one decoded segment, and finds any other through the thread's checkpoints.
#include "base/bisect.h"
#include "pt/index.h"

#include <inttypes.h>

/// The mark of the step that stands for a change of CPU, which no packet gives.
#define STEP_CPU_CHANGE UINT32_MAX

struct weft_cursor {
    const struct weft_trace *trace;
    const struct segment *segments; ///< The thread's.
    size_t segment_count;
    uint64_t item_count;
    bool forwards;
    uint64_t id; ///< UNKNOWN if it has no value.
    /// Where a relative seek counts from, which may be outside the trace.
    int64_t position;

    const struct segment *segment; ///< The one that is decoded, or NULL.
    const struct pt_step *step;    ///< That holds the item.
    uint64_t step_id;              ///< Of that step's first item.
    struct decoder decoder;
    struct weft_error *failure;
    char text[96];
};

static uint64_t end_id(const struct segment *segment) {
    return segment->first_id + segment->changes_cpu + segment->items;
}

static const struct segment *find_segment(const struct weft_cursor *c, uint64_t id) {
    if (c->segment && id == end_id(c->segment))
        return c->segment + 1;
    return &c->segments[BISECT(i, 1, c->segment_count, c->segments[i].first_id <= id) - 1];
}

static struct weft_error *decode_segment(struct weft_cursor *c, const struct segment *segment) {
    struct decoder *d = &c->decoder;
    d->steps.count = d->readings.count = d->items = 0;
    d->context = (struct code_context){NO_ID, MACHINE_UNKNOWN};
    if (segment->items)
        TRY(decode_again(c->trace->pt.index, d, segment));
    if (d->items != segment->items)
        return error_create(WEFT_ERROR_SYMBOLS, &(struct error_context){.file = c->trace->path},
                            "a traced file has changed since the trace was opened");
    if (segment->changes_cpu) {
        TRY_ALLOC(vec_reserve(&d->steps, d->steps.count + 1));
        memmove(d->steps.items + 1, d->steps.items, d->steps.count++ * sizeof(struct pt_step));
        d->steps.items[0] = (struct pt_step){STEP_CPU_CHANGE, 1};
    }
    return NULL;
}

/// Stands at the nearer end of the segment that has the id.
static bool enter_segment(struct weft_cursor *c, uint64_t id) {
    const struct segment *segment = find_segment(c, id);
    c->segment = NULL;
    AUTO(error_cleanup) struct weft_error *err = decode_segment(c, segment);
    if (err) {
        c->failure = c->failure ? c->failure : TAKE(err);
        graph_free(&c->decoder.graph); // It may be half built.
        return false;
    }
    c->segment = segment;
    c->step = c->decoder.steps.items;
    c->step_id = segment->first_id;
    if (end_id(segment) - id < id - segment->first_id) {
        c->step += c->decoder.steps.count - 1;
        c->step_id = end_id(segment) - c->step->count;
    }
    return true;
}

static bool move_to(struct weft_cursor *c, int64_t position) {
    uint64_t id = (uint64_t)position;
    c->position = position;
    c->id = UNKNOWN;
    if (id >= c->item_count)
        return false;
    if (UNLIKELY(!c->segment || id < c->segment->first_id || id >= end_id(c->segment)) &&
        !enter_segment(c, id))
        return false;
    while (id < c->step_id)
        c->step_id -= (--c->step)->count;
    while (id - c->step_id >= c->step->count)
        c->step_id += c->step++->count;
    c->id = id;
    return true;
}

struct weft_error *pt_cursor_open(const struct weft_trace *trace, size_t index,
                                  struct weft_cursor **ret) {
    const struct pt_index *all = trace->pt.index;
    const struct pt_thread *thread = &all->threads.items[index];
    AUTO(pt_cursor_cleanup) struct weft_cursor *c = calloc(1, sizeof *c);
    TRY_ALLOC(c);
    c->trace = trace;
    c->segments = thread->segment_count ? &all->segments.list.items[thread->first_segment] : NULL;
    c->segment_count = thread->segment_count;
    c->item_count = thread->items;
    c->decoder.graph.program = all->program;
    c->decoder.turns = all->turns;
    if (!weft_cursor_seek(c, 0, WEFT_SEEK_END) && c->failure)
        return TAKE(c->failure);
    *ret = TAKE(c);
    return NULL;
}

void weft_cursor_close(struct weft_cursor *cursor) {
    if (!cursor)
        return;
    decoder_free(&cursor->decoder);
    error_destroy(cursor->failure);
    free(cursor);
}

uint64_t weft_cursor_item_count(const struct weft_cursor *cursor) {
    return cursor->item_count;
}

void weft_cursor_set_forwards(struct weft_cursor *cursor, bool forwards) {
    cursor->forwards = forwards;
}

bool weft_cursor_is_forwards(const struct weft_cursor *cursor) {
    return cursor->forwards;
}

bool weft_cursor_next(struct weft_cursor *cursor) {
    return weft_cursor_seek(cursor, cursor->forwards ? 1 : -1, WEFT_SEEK_CURRENT);
}

bool weft_cursor_seek(struct weft_cursor *cursor, int64_t offset, enum weft_seek origin) {
    int64_t position = origin == WEFT_SEEK_BEGINNING ? 0
                       : origin == WEFT_SEEK_END     ? (int64_t)cursor->item_count - 1
                                                     : cursor->position;
    if (__builtin_add_overflow(position, offset, &position))
        position = offset;
    return move_to(cursor, position);
}

bool weft_cursor_go_to(struct weft_cursor *cursor, uint64_t id) {
    return weft_cursor_has_id(cursor, id) && move_to(cursor, (int64_t)id);
}

bool weft_cursor_has_id(const struct weft_cursor *cursor, uint64_t id) {
    return id < cursor->item_count;
}

bool weft_cursor_has_value(const struct weft_cursor *cursor) {
    return cursor->id != UNKNOWN;
}

static bool on_instruction(const struct weft_cursor *c) {
    return c->id != UNKNOWN && !(c->step->first & STEP_MARK);
}

/// The index in the graph of the instruction that the cursor is on.
static size_t instruction_index(const struct weft_cursor *c) {
    return c->step->first + (size_t)(c->id - c->step_id);
}

/// Copies the whole steps that follow the current one, up to a mark or the segment's end. Most are
/// short, so a fixed number is copied of each, and the next overwrites the excess.
static size_t read_whole_steps(struct weft_cursor *c, uint64_t *addresses, size_t capacity) {
    const uint64_t *all = c->decoder.graph.addresses.items;
    const struct pt_step *last = c->decoder.steps.items + c->decoder.steps.count - 1;
    const struct pt_step *step = c->step;
    size_t count = 0;
    for (; step < last; step++) {
        struct pt_step next = step[1];
        if (UNLIKELY(next.first & STEP_MARK ||
                     count + next.count + GRAPH_SPARE_ADDRESSES > capacity))
            break;
        size_t i = 0;
        do {
            memcpy(addresses + count + i, all + next.first + i,
                   GRAPH_SPARE_ADDRESSES * sizeof *all);
            i += GRAPH_SPARE_ADDRESSES;
        } while (UNLIKELY(i < next.count));
        count += next.count;
    }
    c->step_id = c->step_id + c->step->count + count - step->count;
    c->step = step;
    return count;
}

static size_t read_forwards(struct weft_cursor *c, uint64_t *addresses, size_t capacity) {
    size_t count = MIN(c->step->count - (size_t)(c->id - c->step_id), capacity);
    memcpy(addresses, &c->decoder.graph.addresses.items[instruction_index(c)],
           count * sizeof *addresses);
    if (count < capacity)
        count += read_whole_steps(c, addresses + count, capacity - count);
    move_to(c, c->position + (int64_t)count);
    return count;
}

static size_t read_backwards(struct weft_cursor *c, uint64_t *addresses, size_t capacity) {
    const uint64_t *newest = &c->decoder.graph.addresses.items[instruction_index(c)];
    size_t count = MIN((size_t)(c->id - c->step_id) + 1, capacity);
    for (size_t i = 0; i < count; i++)
        addresses[i] = *(newest - i);
    move_to(c, c->position - (int64_t)count);
    return count;
}

size_t weft_cursor_read(struct weft_cursor *cursor, uint64_t *addresses, size_t capacity) {
    size_t count = 0;
    while (count < capacity && on_instruction(cursor))
        count += cursor->forwards ? read_forwards(cursor, addresses + count, capacity - count)
                                  : read_backwards(cursor, addresses + count, capacity - count);
    return count;
}

struct pt_run pt_cursor_run(const struct weft_cursor *cursor) {
    if (!on_instruction(cursor))
        return (struct pt_run){.first_id = cursor->id, .image = NO_ID};
    const struct graph *graph = &cursor->decoder.graph;
    size_t first = instruction_index(cursor);
    size_t last = first;
    while (last + 1 < cursor->step->first + cursor->step->count &&
           graph->opcodes.items[last].flow != X86_FLOW_RETURN)
        last++;
    return (struct pt_run){&graph->addresses.items[first], &graph->opcodes.items[first],
                           last + 1 - first, cursor->id, cursor->decoder.context.image};
}

const struct weft_error *weft_cursor_failure(const struct weft_cursor *cursor) {
    return cursor->failure;
}

uint64_t weft_cursor_id(const struct weft_cursor *cursor) {
    return cursor->id;
}

/// The current item as a mark, whatever it is.
static struct mark current_mark(const struct weft_cursor *c) {
    if (LIKELY(on_instruction(c)))
        return (struct mark){.kind = WEFT_ITEM_INSTRUCTION,
                             .address = c->decoder.graph.addresses.items[instruction_index(c)]};
    if (c->id == UNKNOWN)
        return (struct mark){.kind = WEFT_ITEM_NONE, .address = UNKNOWN};
    if (c->step->first == STEP_CPU_CHANGE)
        return (struct mark){.kind = WEFT_ITEM_EVENT, .event = WEFT_EVENT_CPU_CHANGED};
    return c->decoder.marks.items[c->step->first & ~STEP_MARK];
}

enum weft_item_kind weft_cursor_kind(const struct weft_cursor *cursor) {
    return current_mark(cursor).kind;
}

uint64_t weft_cursor_address(const struct weft_cursor *cursor) {
    struct mark mark = current_mark(cursor);
    return mark.kind == WEFT_ITEM_EVENT ? UNKNOWN : mark.address;
}

enum weft_event weft_cursor_event(const struct weft_cursor *cursor) {
    return current_mark(cursor).event;
}

const char *weft_cursor_error(struct weft_cursor *cursor) {
    struct mark mark = current_mark(cursor);
    if (mark.kind != WEFT_ITEM_ERROR)
        return NULL;
    if (mark.address == UNKNOWN)
        return pt_error_name(mark.error);
    snprintf(cursor->text, sizeof cursor->text, "%s: 0x%016" PRIx64, pt_error_name(mark.error),
             mark.address);
    return cursor->text;
}

uint64_t weft_cursor_cpu(const struct weft_cursor *cursor) {
    return cursor->id == UNKNOWN ? UNKNOWN : widen_id(cursor->segment->cpu);
}

static uint64_t reading_id(const struct weft_cursor *c, size_t index) {
    return c->segment->first_id + c->segment->changes_cpu + c->decoder.readings.items[index].item;
}

/// How many of the segment's readings are at or before the item. A change of CPU counts as part of
/// the item after it.
static size_t readings_so_far(const struct weft_cursor *c) {
    uint64_t id = c->id + (c->step->first == STEP_CPU_CHANGE);
    return BISECT(i, 0, c->decoder.readings.count, reading_id(c, i) <= id);
}

uint64_t weft_cursor_tsc(const struct weft_cursor *cursor) {
    if (cursor->id == UNKNOWN)
        return UNKNOWN;
    size_t count = readings_so_far(cursor);
    return count ? cursor->decoder.readings.items[count - 1].tsc : cursor->segment->start.clock.tsc;
}

static struct anchor anchor_at(const struct weft_cursor *c, size_t index) {
    uint64_t tsc = c->decoder.readings.items[index].tsc;
    return (struct anchor){reading_id(c, index), segment_time(c->trace, c->segment, tsc)};
}

/// On the trace's own clock.
static uint64_t item_time(const struct weft_cursor *c) {
    if (c->id == UNKNOWN || !c->trace->pt.conversion.mult)
        return UNKNOWN;
    size_t count = readings_so_far(c);
    struct anchor before = count ? anchor_at(c, count - 1) : c->segment->before;
    struct anchor after =
        count < c->decoder.readings.count ? anchor_at(c, count) : c->segment->after;
    if (after.time == UNKNOWN || after.time <= before.time || c->id <= before.id)
        return before.time;
    return before.time +
           share_of(after.time - before.time, c->id - before.id, after.id - before.id);
}

uint64_t weft_cursor_time(const struct weft_cursor *cursor) {
    uint64_t time = item_time(cursor);
    return time == UNKNOWN ? UNKNOWN : time - MIN(time, cursor->trace->start);
}

struct pt_item pt_cursor_item(const struct weft_cursor *cursor) {
    struct mark mark = current_mark(cursor);
    bool has_value = cursor->id != UNKNOWN;
    struct pt_item item = {.id = cursor->id,
                           .kind = mark.kind,
                           .cpu = (uint32_t)weft_cursor_cpu(cursor),
                           .execution = has_value ? cursor->segment->execution : NO_ID,
                           .tsc = weft_cursor_tsc(cursor),
                           .time = item_time(cursor),
                           .address = mark.kind == WEFT_ITEM_EVENT ? UNKNOWN : mark.address,
                           .image = cursor->decoder.context.image,
                           .event = mark.event,
                           .offset = mark.event == WEFT_EVENT_SYNC_POINT ? mark.address : UNKNOWN,
                           .error = mark.error};
    if (mark.kind == WEFT_ITEM_INSTRUCTION) {
        item.opcode = cursor->decoder.graph.opcodes.items[instruction_index(cursor)];
        item.machine =
            is_kernel_address(item.address) ? MACHINE_X86_64 : cursor->decoder.context.machine;
    }
    return item;
}
