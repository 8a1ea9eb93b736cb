/// A first pass finds the functions that are only returned into, so that the second can begin them
/// before the calls that they hold.
#include "analysis/call_walk.h"

struct open_call {
    struct traced_call call; ///< `instructions` holds the walk's count at its beginning.
    uint32_t function_call;  ///< Its own depth, or that of the function that it is inlined into.
    uint32_t tail_base;      ///< The depth of the call that a return from it ends.
    uint32_t outer_namesake; ///< The depth, plus one, of the next call of the same function.
};

struct late_root {
    uint64_t tree;
    uint32_t scope;
};

struct late_roots {
    VEC(struct late_root) list;
    bool complete;
    size_t used;
};

struct walker {
    struct item_walk items;
    uint32_t index;
    struct traced_code *code;
    const struct call_visitor *visitor;
    struct weft_cursor *clock; ///< NULL unless times are wanted.
    struct late_roots *roots;

    VEC(struct open_call) stack;
    size_t waiting;          ///< Late roots at the bottom of the stack, not yet returned into.
    VEC(uint32_t) innermost; ///< By scope: the depth of its innermost call plus one, or 0.
    uint64_t trees, executed;

    uint64_t id;                 ///< Of the instruction at hand.
    struct call_segment segment; ///< `first_id` is UNKNOWN if none is open.
    uint64_t last_address;       ///< Of the instruction before, as are the next two.
    uint32_t last_image;
    struct pt_opcode last_opcode;
    uint64_t first_error, last_error; ///< Not yet reported; the first is UNKNOWN if there is none.
};

static void walker_free(struct walker *w) {
    item_walk_free(&w->items);
    weft_cursor_close(w->clock);
    vec_free(&w->stack);
    vec_free(&w->innermost);
}

uint64_t call_end_time(struct weft_cursor *cursor) {
    struct pt_item last = pt_cursor_item(cursor);
    if (!weft_cursor_go_to(cursor, last.id + 1))
        return last.time;
    struct pt_item next = pt_cursor_item(cursor);
    return next.execution == last.execution && last.time != UNKNOWN ? next.time : last.time;
}

static struct open_call *top(const struct walker *w) {
    return &w->stack.items[w->stack.count - 1];
}

static const struct scope *scope_at(const struct walker *w, uint32_t id) {
    return &w->code->scopes.items[id];
}

static struct weft_error *end_segment(struct walker *w) {
    if (!w->visitor->segment || w->segment.first_id == UNKNOWN)
        return NULL;
    TRY(traced_code_find(w->code, w->last_image, w->last_address, &w->segment.last_site));
    TRY(w->visitor->segment(w->visitor->context, &w->segment));
    w->segment.first_id = UNKNOWN;
    return NULL;
}

/// Begins a call that is not yet known by its function.
static struct weft_error *push(struct walker *w, uint32_t scope, bool start_seen) {
    TRY(end_segment(w));
    uint32_t depth = (uint32_t)w->stack.count;
    TRY_ALLOC(depth < NO_ID - 1 && vec_reserve(&w->stack, w->stack.count + 1));
    uint32_t function_call = scope_at(w, scope)->depth ? top(w)->function_call : depth;
    struct open_call *open = &w->stack.items[w->stack.count++];
    *open = (struct open_call){
        {w->index, scope, depth, start_seen, w->id, UNKNOWN, .instructions = w->executed},
        function_call,
        depth};
    if (w->clock && weft_cursor_go_to(w->clock, w->id))
        open->call.time = pt_cursor_item(w->clock).time;
    return w->visitor->begin ? w->visitor->begin(w->visitor->context, &open->call) : NULL;
}

static struct weft_error *remember_top(struct walker *w) {
    struct open_call *open = top(w);
    TRY_ALLOC(vec_extend(&w->innermost, (size_t)open->call.scope + 1));
    open->outer_namesake = w->innermost.items[open->call.scope];
    w->innermost.items[open->call.scope] = open->call.depth + 1;
    return NULL;
}

/// The depth of the innermost call of a function, or NO_ID.
static uint32_t depth_of(const struct walker *w, uint32_t function) {
    return function < w->innermost.count ? w->innermost.items[function] - 1 : NO_ID;
}

/// Ends calls until `count` are left.
static struct weft_error *pop_to(struct walker *w, size_t count, bool end_seen) {
    while (w->stack.count > count) {
        TRY(end_segment(w));
        struct open_call *open = &w->stack.items[--w->stack.count];
        struct traced_call *call = &open->call;
        if (depth_of(w, call->scope) == call->depth)
            w->innermost.items[call->scope] = open->outer_namesake;
        call->end_seen = end_seen;
        call->last_id = w->segment.last_id;
        call->instructions = w->executed - call->instructions;
        call->time = w->clock && weft_cursor_go_to(w->clock, call->last_id)
                         ? call_end_time(w->clock)
                         : UNKNOWN;
        if (w->visitor->end)
            TRY(w->visitor->end(w->visitor->context, call));
    }
    return NULL;
}

static struct weft_error *call_function(struct walker *w, uint32_t function, bool start_seen) {
    TRY(push(w, function, start_seen));
    return remember_top(w);
}

static bool is_in_function(const struct walker *w) {
    return w->stack.count > w->waiting;
}

static uint32_t tail_base(const struct walker *w) {
    return w->stack.items[top(w)->function_call].tail_base;
}

static struct weft_error *tail_call(struct walker *w, uint32_t function) {
    if (!is_in_function(w))
        return call_function(w, function, true);
    // Functions that jump to each other for ever, as an interpreter's do, must not nest for ever.
    uint32_t base = tail_base(w);
    uint32_t earlier = depth_of(w, function);
    if (earlier != NO_ID && earlier >= base)
        TRY(pop_to(w, earlier, true));
    TRY(call_function(w, function, true));
    top(w)->tail_base = base;
    return NULL;
}

/// Ends all that the call at `depth` has called, but not yet the code that is inlined into it.
static struct weft_error *go_back_to(struct walker *w, uint32_t depth) {
    while (top(w)->function_call != depth)
        TRY(pop_to(w, top(w)->function_call, true));
    return NULL;
}

static struct weft_error *return_to_late_root(struct walker *w, uint32_t function) {
    TRY(pop_to(w, w->waiting, true));
    if (w->waiting) {
        w->waiting--;
        return remember_top(w);
    }
    TRY_ALLOC(vec_push(&w->roots->list, (struct late_root){w->trees, function}));
    return call_function(w, function, false);
}

static struct weft_error *follow_return(struct walker *w, uint32_t function, bool is_entry) {
    TRY(pop_to(w, tail_base(w), true));
    if (is_entry) // A retpoline, or the end of a signal handler.
        return tail_call(w, function);
    uint32_t depth = depth_of(w, function);
    return depth == NO_ID ? return_to_late_root(w, function) : go_back_to(w, depth);
}

static struct weft_error *follow_jump(struct walker *w, uint32_t function, bool is_entry,
                                      bool is_interrupt) {
    // Back from a cold part, or longjmp(), or an exception. Unnamed code may be any function.
    uint32_t depth = is_entry ? NO_ID : depth_of(w, function);
    if (depth != NO_ID && (scope_at(w, function)->name || depth >= tail_base(w)))
        return go_back_to(w, depth);
    return is_interrupt ? call_function(w, function, true) : tail_call(w, function);
}

static struct weft_error *end_errors(struct walker *w) {
    uint64_t first = w->first_error;
    w->first_error = UNKNOWN;
    return first != UNKNOWN && w->visitor->errors
               ? w->visitor->errors(w->visitor->context, first, w->last_error)
               : NULL;
}

static struct weft_error *begin_tree(struct walker *w, uint32_t function, bool is_entry) {
    TRY(end_errors(w));
    struct late_roots *roots = w->roots;
    w->trees++;
    size_t first = roots->used;
    while (roots->complete && roots->used < roots->list.count &&
           roots->list.items[roots->used].tree == w->trees)
        roots->used++;
    for (size_t i = roots->used; i-- > first;)
        TRY(push(w, roots->list.items[i].scope, false));
    w->waiting = w->stack.count;
    return call_function(w, function, is_entry);
}

static struct weft_error *end_tree(struct walker *w) {
    w->waiting = 0;
    return pop_to(w, 0, false);
}

/// Makes the inlined calls on top of the stack those that lead to `id`.
static struct weft_error *follow_inlining(struct walker *w, uint32_t id, bool start_seen) {
    const struct scope *scope = scope_at(w, id);
    size_t depth = top(w)->function_call + scope->depth;
    if (depth < w->stack.count && w->stack.items[depth].call.scope == id)
        return pop_to(w, depth + 1, true);
    TRY(follow_inlining(w, scope->parent, start_seen));
    return push(w, id, start_seen);
}

/// Brings the stack from the instruction before to the one at `address`.
static struct weft_error *follow(struct walker *w, uint64_t address, const struct site *site) {
    uint32_t scope = site->scope;
    uint32_t function = scope_at(w, scope)->function;
    bool is_entry = site->into_function == 0;
    bool is_next = address == w->last_address + w->last_opcode.length;
    enum x86_flow flow = w->last_opcode.flow;
    bool is_new = !w->stack.count;
    if (is_new)
        TRY(begin_tree(w, function, is_entry));
    else if (flow == X86_FLOW_RETURN || flow == X86_FLOW_FAR_RETURN)
        TRY(follow_return(w, function, is_entry));
    else if (flow == X86_FLOW_CALL && (!is_next || is_entry))
        TRY(call_function(w, function, true));
    else if (LIKELY(scope == top(w)->call.scope))
        return NULL;
    else if (function != scope_at(w, top(w)->call.scope)->function)
        TRY(follow_jump(w, function, is_entry,
                        !is_next && (flow == X86_FLOW_OTHER || flow == X86_FLOW_FAR_CALL)));
    return follow_inlining(w, scope, !is_new || is_entry);
}

/// Within a run each instruction has one successor, so this holds whenever the first recurs.
static struct weft_error *measure_stretch(struct walker *w, const struct pt_run *run, size_t first,
                                          uint32_t site) {
    size_t end = first + 1;
    for (; end < run->count && run->opcodes[end - 1].flow != X86_FLOW_CALL; end++) {
        uint32_t next = NO_ID;
        TRY(traced_code_find(w->code, run->image, run->addresses[end], &next));
        if (w->code->sites.items[next].scope != w->code->sites.items[site].scope)
            break;
    }
    w->code->sites.items[site].stretch = (uint32_t)(end - first);
    return NULL;
}

static struct weft_error *walk_run(struct walker *w, const struct pt_run *run) {
    for (size_t i = 0; i < run->count;) {
        uint32_t site = NO_ID;
        TRY(traced_code_find(w->code, run->image, run->addresses[i], &site));
        if (UNLIKELY(!w->code->sites.items[site].stretch))
            TRY(measure_stretch(w, run, i, site));
        size_t count = MIN(w->code->sites.items[site].stretch, run->count - i);
        w->id = run->first_id + i;
        TRY(follow(w, run->addresses[i], &w->code->sites.items[site]));

        if (w->segment.first_id == UNKNOWN)
            w->segment = (struct call_segment){.first_id = w->id, .first_site = site};
        w->segment.last_id = w->id + count - 1;
        w->executed += count;
        top(w)->call.self += count;
        i += count;
        w->last_address = run->addresses[i - 1];
        w->last_opcode = run->opcodes[i - 1];
        w->last_image = run->image;
    }
    return NULL;
}

static struct weft_error *walk_other_item(struct walker *w) {
    struct weft_cursor *cursor = w->items.cursor;
    if (weft_cursor_kind(cursor) == WEFT_ITEM_ERROR) {
        w->last_error = weft_cursor_id(cursor);
        w->first_error = MIN(w->first_error, w->last_error);
        return end_tree(w);
    }
    if (!w->visitor->cpus_split_trees || weft_cursor_event(cursor) != WEFT_EVENT_CPU_CHANGED)
        return NULL;
    TRY(end_tree(w));
    return end_errors(w);
}

static struct weft_error *walk_once(const struct traced_threads *threads, uint32_t index,
                                    struct traced_code *code, const struct call_visitor *visitor,
                                    struct late_roots *roots) {
    AUTO(walker_free)
    struct walker w = {.index = index,
                       .code = code,
                       .visitor = visitor,
                       .roots = roots,
                       .segment.first_id = UNKNOWN,
                       .first_error = UNKNOWN};
    TRY(item_walk_init(&w.items, threads, index, &(struct weft_table_options){.forwards = true}));
    if (visitor->wants_times)
        TRY(pt_cursor_open(code->trace, index, &w.clock));
    for (struct pt_run run; (run = pt_cursor_run(w.items.cursor)).first_id < w.items.end_id &&
                            item_walk_goes_on(&w.items);) {
        run.count = (size_t)MIN(run.count, w.items.end_id - run.first_id);
        TRY(!item_walk_admits(&w.items) ? end_tree(&w)
            : run.count                 ? walk_run(&w, &run)
                                        : walk_other_item(&w));
        weft_cursor_seek(w.items.cursor, (int64_t)MAX(run.count, 1), WEFT_SEEK_CURRENT);
    }
    TRY(item_walk_finish(&w.items));
    TRY(end_tree(&w));
    if (w.clock)
        TRY(check_moves(w.clock));
    return end_errors(&w);
}

static void late_roots_free(struct late_roots *roots) {
    vec_free(&roots->list);
}

struct weft_error *call_walk(const struct traced_threads *threads, uint32_t index,
                             struct traced_code *code, const struct call_visitor *visitor) {
    AUTO(late_roots_free) struct late_roots roots = {0};
    struct call_visitor silent = {.cpus_split_trees = visitor->cpus_split_trees};
    TRY(walk_once(threads, index, code, &silent, &roots));
    roots.complete = true;
    return walk_once(threads, index, code, visitor, &roots);
}
