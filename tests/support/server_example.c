#include "support/server_example.h"

#include "support/perf_writer.h"
#include "support/schedule.h"

#define MS(time) ((uint64_t)((time)*1000000))

/// An address in each function.
enum {
    MAIN = 0x1010,
    ACCEPT = 0x2010,
    HANDLE = 0x3010,
    PARSE = 0x4010,
    COMPRESS = 0x5010,
    MEMCPY = 0x6010,
};

static void map_functions(struct builder *b, uint32_t thread) {
    static const char *const names[] = {"main", "accept", "handle", "parse", "compress", "memcpy"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *path = i + 1 < COUNT_OF(names) ? "/bin/server" : "/lib/libc.so";
        builder_map(b,
                    &(struct mapping_event){.thread = thread,
                                            .start = 0x1000 * (i + 1),
                                            .size = 0x1000,
                                            .module.path = builder_string(b, text_of(path)),
                                            .only_function = builder_string(b, text_of(names[i]))});
    }
}

static void sample(struct builder *b, uint64_t time, uint32_t thread, uint64_t weight,
                   struct pw_words addresses) {
    struct chain chain = {MODE_USER, addresses.items, addresses.count};
    builder_add_sample(b, &(struct sample_event){.time = time,
                                                 .cpu = NO_ID,
                                                 .thread = thread,
                                                 .mode = MODE_USER,
                                                 .address = addresses.items[0],
                                                 .weight = weight,
                                                 .weight_in_execution = UNKNOWN,
                                                 .stack = builder_stack(b, thread, &chain, NO_ID),
                                                 .has_chain = true});
}

static void leave(struct builder *b, uint64_t time, uint32_t cpu, uint32_t thread,
                  enum end_state state, struct pw_words counts) {
    schedule_out(b, time, cpu, thread, state);
    for (uint32_t i = 0; i < counts.count; i++)
        assert_true(builder_count_last_execution(b, thread, i, counts.items[i]));
}

struct weft_trace *server_example(void) {
    struct builder *b = schedule_start();
    builder_trace(b)->format = "made";
    builder_add_source(b, &(struct source){.name = "cycles"});
    builder_add_counter(b, "cycles", "cycles");
    builder_add_counter(b, "instructions", "instructions");
    uint32_t first = schedule_thread(b, 1, "main");
    uint32_t one = schedule_thread(b, 11, "worker-1");
    uint32_t two = schedule_thread(b, 12, "worker-2");
    map_functions(b, first);

    schedule_in(b, 0, 0, first);
    schedule_in(b, MS(1), 1, one);
    sample(b, MS(2), first, 100, WORDS(ACCEPT, MAIN));
    sample(b, MS(3), one, 200, WORDS(PARSE, PARSE, HANDLE, MAIN));
    leave(b, MS(4), 0, first, END_SLEEPING, WORDS(4000, 8000));
    sample(b, MS(6), one, 300, WORDS(MEMCPY, PARSE, HANDLE, MAIN));
    sample(b, MS(9), one, 150, WORDS(PARSE + 8, PARSE, HANDLE, MAIN));
    leave(b, MS(11), 1, one, END_PREEMPTED, WORDS(10000, 2000));
    schedule_in(b, MS(11), 1, two);
    sample(b, MS(12), two, 400, WORDS(COMPRESS, HANDLE, MAIN));
    leave(b, MS(13), 1, two, END_SLEEPING, WORDS(2000, 4000));
    schedule_in(b, MS(14), 0, one);
    sample(b, MS(14.5), one, 50, WORDS(HANDLE, MAIN));
    builder_wake(b, MS(15), first, WAKER_THREAD, one);
    leave(b, MS(16), 0, one, END_SLEEPING, WORDS(1000, 1000));
    schedule_in(b, MS(17), 0, first);
    builder_wake(b, MS(18), two, WAKER_THREAD, first);
    leave(b, MS(18), 0, first, END_SLEEPING, WORDS(1000, 3000));
    schedule_in(b, MS(19), 1, two);
    sample(b, MS(19.5), two, 500, WORDS(MEMCPY, COMPRESS, HANDLE, MAIN));
    leave(b, MS(20), 1, two, END_SLEEPING, WORDS(2000, 1000));
    return schedule_finish(b, MS(20));
}
