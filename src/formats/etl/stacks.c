/// Finds the samples that a stack record belongs to.
///
/// A stack record names its owner by time and thread alone. The kernel half follows its event at
/// once. The user half comes when the thread next leaves the kernel, and serves every event of
/// that stay, although it names only one.
#include "base/bisect.h"
#include "formats/etl/reader.h"

enum {
    MOST_OWNERS = 64, ///< Of one stack record. No machine has that many sources.
};

/// NULL if memory ran out.
static struct thread_stacks *stacks_of(struct etl_reader *r, uint32_t thread) {
    bool added = thread != NO_ID && vec_extend(&r->stacks.threads, (size_t)thread + 1);
    return added ? &r->stacks.threads.items[thread] : NULL;
}

void etl_note_gap(struct etl_reader *r, uint64_t from, uint64_t until) {
    struct stacks *stacks = &r->stacks;
    uint64_t start = etl_time(r, MIN(from, until));
    uint64_t end = until == UNKNOWN ? UNKNOWN : etl_time(r, MAX(from, until));
    stacks->gap_start = stacks->gap_end ? MIN(stacks->gap_start, start) : start;
    stacks->gap_end = MAX(stacks->gap_end, end);
}

struct weft_error *etl_add_sample(struct etl_reader *r, const struct sample_event *event) {
    struct thread_stacks *thread = stacks_of(r, event->thread);
    TRY_ALLOC(thread);
    if (event->mode == MODE_USER) { // Any stay in the kernel is over.
        thread->leaves_kernel = true;
        thread->waiting.count = 0;
    }
    uint32_t sample = builder_add_sample(r->builder, event);
    TRY_ALLOC(sample != NO_ID && vec_push(&thread->samples, sample) &&
              series_set(&r->stacks.times, sample, event->time));
    if (r->stacks.gap_end || (r->stacks.has_key_rundown && !r->stacks.has_evictions))
        TRY_ALLOC(series_set(&r->stacks.sampled, sample, event->address));
    return NULL;
}

struct weft_error *etl_expect_stack(struct etl_reader *r, const struct cpu_switch *event) {
    struct thread_stacks *thread = stacks_of(r, event->next);
    TRY_ALLOC(thread);
    thread->last_switch = (struct switch_in){event->time, event->cpu, event->next};
    thread->switch_is_bare = true;
    return NULL;
}

/// A switch is a sample only if it has a stack, which says where its new thread had waited.
static struct weft_error *add_switch_sample(struct etl_reader *r, struct thread_stacks *thread) {
    struct stacks *stacks = &r->stacks;
    if (stacks->switch_source == NO_ID) {
        stacks->switch_source =
            builder_add_source(r->builder, &(struct source){.name = "CSwitch", .at_switch = true});
        TRY_ALLOC(stacks->switch_source != NO_ID);
    }
    thread->switch_is_bare = false;
    return etl_add_sample(r, &(struct sample_event){.time = thread->last_switch.time,
                                                    .cpu = thread->last_switch.cpu,
                                                    .thread = thread->last_switch.thread,
                                                    .source = stacks->switch_source,
                                                    .mode = MODE_KERNEL,
                                                    .address = UNKNOWN,
                                                    .weight = 1,
                                                    .weight_in_execution = UNKNOWN,
                                                    .stack = NO_ID});
}

/// The samples that a stack record names.
struct owners {
    struct thread_stacks *thread;
    uint64_t time;
    size_t first, end; ///< A range of the thread's samples.
};

static uint64_t time_of(const struct etl_reader *r, uint32_t sample) {
    return series_get(&r->stacks.times, sample);
}

static struct weft_error *find_owners(struct etl_reader *r, struct owners *owners) {
    struct thread_stacks *thread = owners->thread;
    size_t end = thread->samples.count;
    if (end && time_of(r, thread->samples.items[end - 1]) > owners->time)
        end = BISECT(i, 0, end, time_of(r, thread->samples.items[i]) <= owners->time);
    owners->first = owners->end = end;
    while (owners->first && end - owners->first < MOST_OWNERS &&
           time_of(r, thread->samples.items[owners->first - 1]) == owners->time)
        owners->first--;

    if (owners->first < end || !thread->switch_is_bare || thread->last_switch.time != owners->time)
        return NULL;
    owners->first = thread->samples.count;
    owners->end = owners->first + 1;
    return add_switch_sample(r, thread);
}

static struct weft_error *append_kernel_half(struct stacks *stacks, uint32_t sample,
                                             uint32_t half) {
    for (uint32_t rank = 1; rank < MOST_KERNEL_HALVES; rank++) {
        if (map_get(&stacks->further_halves, sample, rank) == NO_ID) {
            TRY_ALLOC(map_put(&stacks->further_halves, sample, rank, half));
            break;
        }
    }
    return NULL;
}

/// It goes to the owners that have none. Only if all have one does it continue theirs.
static struct weft_error *give_kernel_half(struct stacks *stacks, const struct owners *owners,
                                           uint32_t half) {
    bool given = false;
    for (size_t i = owners->first; i < owners->end; i++) {
        uint32_t sample = owners->thread->samples.items[i];
        if (series_id(&stacks->kernel, sample) != NO_ID)
            continue;
        given = true;
        TRY_ALLOC(series_set(&stacks->kernel, sample, half) &&
                  vec_push(&owners->thread->waiting, sample));
    }
    for (size_t i = owners->first; i < owners->end && !given; i++)
        TRY(append_kernel_half(stacks, owners->thread->samples.items[i], half));
    return NULL;
}

static bool offer_user_half(struct stacks *stacks, uint32_t sample, uint32_t half) {
    return series_id(&stacks->user, sample) != NO_ID || series_set(&stacks->user, sample, half);
}

static struct weft_error *give_user_half(struct etl_reader *r, const struct owners *owners,
                                         uint32_t half) {
    struct thread_stacks *thread = owners->thread;
    for (size_t i = owners->first; i < owners->end; i++)
        TRY_ALLOC(offer_user_half(&r->stacks, thread->samples.items[i], half));
    // The half that ended an earlier stay may be among the lost records.
    uint64_t entered =
        owners->time < r->stacks.gap_start ? 0 : MIN(owners->time, r->stacks.gap_end);
    for (size_t i = 0; i < thread->waiting.count; i++) {
        if (time_of(r, thread->waiting.items[i]) >= entered)
            TRY_ALLOC(offer_user_half(&r->stacks, thread->waiting.items[i], half));
    }
    thread->waiting.count = 0;
    thread->leaves_kernel = true;
    return NULL;
}

/// A plain record holds either half, or both.
static struct weft_error *read_frames(struct etl_reader *r, struct record *record,
                                      const struct owners *owners, uint32_t view) {
    size_t size = record->pointer_size == 8 ? 8 : 4;
    struct cursor kernel = record->payload;
    struct cursor user = record->payload;
    while (cursor_left(&record->payload) >= size && etl_is_kernel(r, record_pointer(record), size))
        user = record->payload;
    // A record that ends in the kernel is a kernel half, whatever its walk strayed into on the way.
    size_t count = cursor_left(&user) / size;
    struct cursor last = cursor_from(user, count ? (count - 1) * size : 0);
    bool has_user =
        count && (user.at == kernel.at || !etl_is_kernel(r, cursor_uint(&last, size), size));
    if (has_user)
        kernel.end = user.at;

    uint32_t half = NO_ID;
    if (cursor_left(&kernel) >= size && owners->first < owners->end) {
        TRY(etl_plain_half(r, kernel, size, view, &half));
        TRY(give_kernel_half(&r->stacks, owners, half));
    }
    if (!has_user)
        return NULL;
    TRY(etl_plain_half(r, user, size, view, &half));
    return give_user_half(r, owners, half);
}

struct weft_error *etl_read_stack(struct etl_reader *r, struct record *record, uint32_t cpu) {
    struct owners owners = {.time = etl_time(r, cursor_u64(&record->payload))};
    cursor_skip(&record->payload, sizeof(uint32_t)); // The pid.
    uint32_t tid = cursor_u32(&record->payload);
    uint64_t key = record->hook == HOOK_STACK ? 0 : record_pointer(record);
    uint32_t thread = tid ? builder_find_thread(r->builder, tid) : etl_thread(r, tid, cpu);
    if (record->payload.overrun || thread >= r->stacks.threads.count)
        return NULL;

    owners.thread = &r->stacks.threads.items[thread];
    TRY(find_owners(r, &owners));
    if (owners.first == owners.end &&
        (record->hook == HOOK_KERNEL_KEY || !owners.thread->waiting.count))
        return NULL; // It is of some other event.

    uint32_t view = builder_view(r->builder, record->hook == HOOK_KERNEL_KEY ? NO_ID : thread);
    if (record->hook == HOOK_STACK)
        return read_frames(r, record, &owners, view);
    uint32_t half = NO_ID;
    enum mode mode = record->hook == HOOK_KERNEL_KEY ? MODE_KERNEL : MODE_USER;
    TRY(etl_keyed_half(r, key, mode, view, &half));
    return mode == MODE_KERNEL ? give_kernel_half(&r->stacks, &owners, half)
                               : give_user_half(r, &owners, half);
}
