/// `thread trace dump function-calls`
#include "analysis/call_walk.h"
#include "compat/lldb/dump.h"

#include <inttypes.h>

/// What was last written of an open call. In JSON each leaves some brackets open.
enum part {
    NOTHING,
    PREFIX,  ///< A call inside it, before any instruction of its own.
    SEGMENT, ///< Instructions, which a call may follow.
    NESTED,  ///< Such a call.
};

struct level {
    uint32_t scope;
    enum part last;
};

struct forest {
    struct dump *d;
    VEC(struct level) levels;
    uint64_t trees;
};

static struct level *innermost(const struct forest *f) {
    return &f->levels.items[f->levels.count - 1];
}

static void start_tree(struct forest *f) {
    if (f->d->options.json) {
        dump_open(f->d, NULL, '{');
        dump_owner(f->d);
    } else {
        strbuf_printf(&f->d->out, "\n[call tree #%" PRIu64 "]\n", f->trees++);
    }
}

static void start_line(const struct forest *f) {
    size_t depth = f->levels.count - 1;
    dump_indent(f->d, depth);
    if (depth > MOST_INDENTED_LEVELS)
        strbuf_printf(&f->d->out, "+%zu ", depth - MOST_INDENTED_LEVELS);
}

static void open_segment(struct dump *d, enum part last) {
    if (last != NOTHING)
        dump_close(d, '}');
    if (last == NOTHING || last == PREFIX)
        dump_open(d, "tracedSegments", '[');
    dump_open(d, NULL, '{');
}

static void close_call(struct dump *d, enum part last) {
    dump_close(d, '}');
    if (last != PREFIX)
        dump_close(d, ']');
    dump_close(d, '}');
}

static void add_ids(struct dump *d, enum part last, uint64_t first_id, uint64_t last_id) {
    if (!d->options.json) {
        strbuf_printf(&d->out, "  [%" PRIu64 ", %" PRIu64 "]\n", first_id, last_id);
        return;
    }
    open_segment(d, last);
    dump_digits(d, "firstInstructionId", first_id);
    dump_digits(d, "lastInstructionId", last_id);
}

static void nest(struct forest *f) {
    struct dump *d = f->d;
    struct level *caller = innermost(f);
    if (d->options.json) {
        if (caller->last == NOTHING)
            dump_open(d, "untracedPrefixSegment", '{');
        else if (caller->last != SEGMENT)
            open_segment(d, caller->last);
        dump_open(d, "nestedCall", '{');
    } else if (caller->last == NOTHING) {
        start_line(f);
        dump_function(d, &d->code.scopes.items[caller->scope]);
        strbuf_add_char(&d->out, '\n');
    }
    caller->last = caller->last == NOTHING ? PREFIX : NESTED;
}

static struct weft_error *begin_call(void *context, const struct traced_call *call) {
    struct forest *f = context;
    (call->depth ? nest : start_tree)(f);
    TRY_ALLOC(vec_push(&f->levels, (struct level){call->scope, NOTHING}));
    return dump_flow(f->d);
}

static struct weft_error *end_call(void *context, const struct traced_call *call) {
    struct forest *f = context;
    if (f->d->options.json)
        close_call(f->d, innermost(f)->last);
    f->levels.count = call->depth;
    return dump_flow(f->d);
}

static struct weft_error *write_segment(void *context, const struct call_segment *segment) {
    struct forest *f = context;
    struct dump *d = f->d;
    if (!d->options.json) {
        start_line(f);
        dump_place(d, segment->first_site);
        strbuf_add(&d->out, " to ");
        const struct site *last = &d->code.sites.items[segment->last_site];
        if (last->file && d->code.sites.items[segment->first_site].file)
            strbuf_printf(&d->out, "%u:%u", last->line, last->column);
        else
            dump_place_from(d, segment->last_site,
                            site_scope(&d->code, segment->last_site)->function);
    }
    add_ids(d, innermost(f)->last, segment->first_id, segment->last_id);
    innermost(f)->last = SEGMENT;
    return dump_flow(d);
}

static struct weft_error *write_errors(void *context, uint64_t first_id, uint64_t last_id) {
    struct forest *f = context;
    start_tree(f);
    if (!f->d->options.json)
        strbuf_add(&f->d->out, "<tracing errors>");
    add_ids(f->d, NOTHING, first_id, last_id);
    if (f->d->options.json)
        close_call(f->d, SEGMENT);
    return dump_flow(f->d);
}

static void forest_free(struct forest *f) {
    vec_free(&f->levels);
}

static struct weft_error *write_thread(struct dump *d) {
    if (!d->options.json)
        dump_heading(d);
    AUTO(forest_free) struct forest f = {d};
    struct call_visitor visitor = {begin_call,   end_call, write_segment,
                                   write_errors, &f,       .cpus_split_trees = true};
    return call_walk(&d->threads, d->index, &d->code, &visitor);
}

struct weft_error *lldb_dump_calls(const struct weft_trace *trace,
                                   const struct weft_table_options *selection,
                                   const struct lldb_options *options, FILE *file) {
    return dump_threads(trace, selection, options, file, (struct dump_kind){write_thread});
}
