/// Keeps the model in proportion to the file that it comes from (docs/limits.md).
#include "model/builder_state.h"

#include <inttypes.h>

enum {
    FREE_ROWS = 1 << 22,
    ROWS_PER_BYTE = 32,
    MOST_COUNTS = 1 << 25,
};

bool check_limit(struct builder *b, size_t count, size_t most, const char *what) {
    if (count < most || b->out_of_memory)
        return !b->out_of_memory;
    struct error_context context = {.file = b->trace->path, .remedy = "record fewer"};
    b->refusal =
        error_create(WEFT_ERROR_LIMIT, &context, "the trace has more than %zu %s", most, what);
    return check(b, false);
}

bool check_room_for_counts(struct builder *b) {
    size_t counters = b->trace->counters.count;
    if (b->trace->executions.count <= MOST_COUNTS / counters || b->out_of_memory)
        return !b->out_of_memory;
    struct error_context context = {.file = b->trace->path, .remedy = "record fewer counters"};
    b->refusal = error_create(WEFT_ERROR_LIMIT, &context,
                              "with %zu counters, a trace can have only %zu executions", counters,
                              MOST_COUNTS / counters);
    return check(b, false);
}

void builder_set_stored_size(struct builder *b, uint64_t size) {
    b->stored_size = size;
}

void builder_add_stored_size(struct builder *b, uint64_t size) {
    if (b->stored_size != UNKNOWN)
        b->stored_size = add_known(b->stored_size, size);
}

struct weft_error *builder_check_rows(const struct builder *b) {
    const struct weft_trace *trace = b->trace;
    uint64_t rows = (uint64_t)trace->samples.count + trace->executions.count +
                    trace->tallies.count + trace->threads.count + trace->thread_names.count +
                    trace->code.stacks.count + b->mappings.nodes.count + b->build_ids.count;
    if (rows <= FREE_ROWS || rows / ROWS_PER_BYTE <= b->stored_size)
        return NULL;
    struct error_context context = {.file = trace->path,
                                    .remedy = "if you trust it, give it without compression"};
    return error_create(WEFT_ERROR_LIMIT, &context,
                        "its %" PRIu64
                        " bytes stand for more than %d records, and %d for each byte",
                        b->stored_size, FREE_ROWS, ROWS_PER_BYTE);
}

struct weft_error *builder_explain(struct builder *b, struct weft_error *error) {
    if (!error || !b->out_of_memory)
        return error;
    error_destroy(error); // Whatever went wrong after the builder had stopped came of that.
    return b->refusal ? TAKE(b->refusal) : error_no_memory();
}
