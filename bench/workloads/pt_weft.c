/// Uses weft's cursor on a trace's first thread: sums every address, or times going to random ids.
///
///     pt-weft addresses|seek TRACE
#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <weft/weft.h>

enum {
    BATCH = 2048,
    SEEKS = 2000,
};

static int64_t cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void sum_addresses(struct weft_cursor *cursor) {
    uint64_t count = 0;
    uint64_t sum = 0;
    int64_t started = cpu_ns();
    weft_cursor_set_forwards(cursor, true);
    weft_cursor_go_to(cursor, 0);
    while (weft_cursor_has_value(cursor)) {
        uint64_t addresses[BATCH];
        size_t got = weft_cursor_read(cursor, addresses, BATCH);
        for (size_t i = 0; i < got; i++)
            sum += addresses[i] ^ count++;
        if (!got)
            weft_cursor_next(cursor);
    }
    printf("instructions %" PRIu64 "\nsum %" PRIu64 "\n", count, sum);
    printf("walk_ns %" PRId64 "\n", cpu_ns() - started);
}

static void time_seeks(struct weft_cursor *cursor) {
    int64_t total = 0;
    int64_t slowest = 0;
    for (int i = 0; i < SEEKS; i++) {
        uint64_t id = (uint64_t)random() % weft_cursor_item_count(cursor);
        int64_t started = cpu_ns();
        if (!weft_cursor_go_to(cursor, id))
            errx(1, "cannot go to item %" PRIu64, id);
        int64_t taken = cpu_ns() - started;
        total += taken;
        slowest = taken > slowest ? taken : slowest;
    }
    printf("items %" PRIu64 "\nmean_ns %" PRId64 "\nslowest_ns %" PRId64 "\n",
           weft_cursor_item_count(cursor), total / SEEKS, slowest);
}

int main(int argc, char **argv) {
    if (argc != 3)
        errx(2, "usage: pt-weft addresses|seek TRACE");
    struct weft_open_options options = {.size = sizeof options, .skip = WEFT_SKIP_CODE};
    struct weft_trace *trace = NULL;
    struct weft_cursor *cursor = NULL;
    struct weft_error *error = weft_trace_open(argv[2], &options, &trace);
    if (error || (error = weft_cursor_open(trace, weft_trace_traced_tid(trace, 0), &cursor)))
        errx(1, "%s", weft_error_message(error));
    if (strcmp(argv[1], "seek") == 0)
        time_seeks(cursor);
    else
        sum_addresses(cursor);
    weft_cursor_close(cursor);
    weft_trace_close(trace);
    return 0;
}
