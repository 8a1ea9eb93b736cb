#include "pt/call_stacks.h"

enum {
    DEEPEST_STACK = 1024,
};

struct call_stacks call_stacks_start(const struct weft_trace *trace, bool wants_callers) {
    return (struct call_stacks){.trace = trace,
                                .wants_callers = wants_callers,
                                .context = {NO_ID, MACHINE_UNKNOWN},
                                .caller = NO_ID};
}

/// Finds or adds a node, of which `parent`, `address`, `length` and `is_far` are set.
static struct weft_error *intern_node(struct call_stacks *s, struct call_node node, bool is_leaf,
                                      uint32_t *ret) {
    // As in any call chain, a caller's frame is the last byte of its call.
    uint64_t address = node.address + (node.length ? node.length - 1U : 0);
    const struct mapping *mapping = pt_find_mapping(s->trace, s->context.image, address);
    node.module = mapping ? mapping->module : NO_ID;
    node.offset = address + (mapping ? mapping->bias : 0);
    node.depth = node.parent == NO_ID ? 1 : (uint16_t)(s->nodes.items[node.parent].depth + 1);
    uint32_t frame = map_intern(&s->frame_ids, node.address, node.module);
    uint32_t role = is_leaf ? 0 : node.length ? 1 : 2;
    *ret = map_intern(&s->node_ids, key_of_pair(node.parent, frame), role);
    TRY_ALLOC(frame != NO_ID && *ret != NO_ID &&
              (*ret < s->nodes.count || vec_push(&s->nodes, node)));
    return NULL;
}

/// Enters what `call` calls. Past the limit, it only counts the levels.
static struct weft_error *enter(struct call_stacks *s, struct call_node call, uint32_t *caller,
                                uint8_t *too_deep) {
    call.parent = *caller;
    if (!s->wants_callers)
        return NULL;
    if (*caller == NO_ID || s->nodes.items[*caller].depth < DEEPEST_STACK)
        return intern_node(s, call, false, caller);
    *too_deep = (uint8_t)(*too_deep + !call.is_far);
    return NULL;
}

static enum arrival arrival_after(enum x86_flow flow) {
    if (flow >= X86_FLOW_FAR_CALL)
        return ARRIVAL_UNSEEN;
    return flow == X86_FLOW_RETURN ? ARRIVAL_RETURN
           : flow == X86_FLOW_CALL ? ARRIVAL_CALL
                                   : ARRIVAL_PLAIN;
}

static struct weft_error *add_visit(struct call_stacks *s, const struct graph *graph,
                                    struct pt_step step, uint32_t other) {
    const uint64_t *addresses = &graph->addresses.items[step.first];
    const struct pt_opcode *opcodes = &graph->opcodes.items[step.first];
    struct visit visit = {.count = step.count,
                          .other = other,
                          .first_leaf = s->leaves.count,
                          .caller = s->caller,
                          .arrival = (uint8_t)arrival_after(opcodes[step.count - 1].flow)};
    for (uint32_t i = 0; i < step.count; i++) {
        struct call_node node = {.parent = visit.caller, .address = addresses[i]};
        uint32_t leaf = NO_ID;
        TRY(intern_node(s, node, true, &leaf));
        TRY_ALLOC(vec_push(&s->leaves, leaf));
        node.length = opcodes[i].length;
        node.is_far = opcodes[i].flow == X86_FLOW_FAR_CALL;
        bool calls_next = i + 1 < step.count && addresses[i + 1] == addresses[i] + node.length;
        if (node.is_far || (opcodes[i].flow == X86_FLOW_CALL && !calls_next))
            TRY(enter(s, node, &visit.caller, &visit.too_deep));
    }
    TRY_ALLOC(s->visits.count < NO_ID &&
              map_put(&s->visit_ids, addresses[0], s->caller, (uint32_t)s->visits.count) &&
              vec_push(&s->visits, visit));
    return NULL;
}

/// An interrupted instruction resumes at itself, and a system call may be restarted.
static bool resumes_at(const struct call_node *call, uint64_t address) {
    return call->address + call->length == address || (call->is_far && call->address == address);
}

/// Leaves all calls from `id` up to the one that resumes at the address, if there is one.
static bool leave_for(struct call_stacks *s, uint32_t id, uint64_t address) {
    for (; id != NO_ID; id = s->nodes.items[id].parent) {
        if (resumes_at(&s->nodes.items[id], address)) {
            s->caller = s->nodes.items[id].parent;
            s->too_deep = 0;
            return true;
        }
    }
    return false;
}

static bool resume_suspended(struct call_stacks *s, uint64_t address) {
    for (size_t i = s->suspended_count; i-- > 0;) {
        if (leave_for(s, s->suspended[i], address)) {
            s->suspended_count = i;
            return true;
        }
    }
    return false;
}

/// The kernel has sent the thread somewhere new, as to a signal handler, which may never return.
static void suspend(struct call_stacks *s) {
    if (s->suspended_count == COUNT_OF(s->suspended))
        memmove(s->suspended, s->suspended + 1, --s->suspended_count * sizeof *s->suspended);
    s->suspended[s->suspended_count++] = s->caller;
    s->caller = NO_ID;
    s->too_deep = 0;
}

static void arrive_unseen(struct call_stacks *s, uint64_t address) {
    const struct call_node *nodes = s->nodes.items;
    // Past the depth limit, nothing is known to match.
    if (s->too_deep || leave_for(s, s->caller, address) || is_kernel_address(address) ||
        resume_suspended(s, address))
        return;
    while (s->caller != NO_ID && is_kernel_address(nodes[s->caller].address))
        s->caller = nodes[s->caller].parent;
    if (s->caller != NO_ID && nodes[s->caller].is_far)
        suspend(s);
}

/// Returns are matched by address, so that a stack mends itself after longjmp() or an exception.
static void arrive(struct call_stacks *s, uint64_t address) {
    const struct call_node *nodes = s->nodes.items;
    bool has_caller = s->caller != NO_ID;
    if (s->arrival == ARRIVAL_UNSEEN) {
        arrive_unseen(s, address);
    } else if (s->too_deep) {
        s->too_deep -= s->arrival == ARRIVAL_RETURN;
    } else if (s->arrival == ARRIVAL_CALL) {
        if (has_caller &&
            resumes_at(&nodes[s->caller], address)) // It only fetched its own address.
            s->caller = nodes[s->caller].parent;
    } else if (!has_caller) {
        resume_suspended(s, address);
    } else if (!leave_for(s, s->caller, address) && !nodes[s->caller].is_far) {
        // The return address was replaced, as in a retpoline.
        s->caller = nodes[s->caller].parent;
    }
}

static struct weft_error *add_block(struct call_stacks *s, const struct graph *graph,
                                    struct pt_step step) {
    uint64_t address = graph->addresses.items[step.first];
    if (s->arrival != ARRIVAL_PLAIN)
        arrive(s, address);
    uint32_t first = map_get(&s->visit_ids, address, s->caller);
    uint32_t id = first;
    while (id != NO_ID && s->visits.items[id].count != step.count)
        id = s->visits.items[id].other;
    if (UNLIKELY(id == NO_ID)) {
        id = (uint32_t)s->visits.count;
        TRY(add_visit(s, graph, step, first));
    }
    struct visit *visit = &s->visits.items[id];
    if (UNLIKELY(!visit->times++))
        TRY_ALLOC(vec_push(&s->busy_visits, id));
    s->caller = visit->caller;
    s->too_deep += visit->too_deep;
    s->arrival = visit->arrival;
    return NULL;
}

static void forget_callers(struct call_stacks *s) {
    s->caller = NO_ID;
    s->too_deep = s->suspended_count = 0;
}

static struct weft_error *add_mark(struct call_stacks *s, const struct mark *mark) {
    bool interrupts = mark->kind == WEFT_ITEM_NONE || mark->event == WEFT_EVENT_DISABLED_SW;
    if (mark->kind == WEFT_ITEM_EVENT && !interrupts && mark->event != WEFT_EVENT_DISABLED_HW)
        return NULL;
    // The branch before it has arrived, though nothing ran there.
    bool has_arrived = interrupts || mark->error == PT_ERROR_NO_CODE;
    if (has_arrived && s->arrival != ARRIVAL_PLAIN)
        arrive(s, mark->address);
    s->arrival = ARRIVAL_UNSEEN;
    // Unknown code mostly returns to its caller; across other errors, no caller is certain.
    if (mark->kind == WEFT_ITEM_ERROR && mark->error != PT_ERROR_NO_CODE &&
        mark->error != PT_ERROR_BAD_RETURN)
        forget_callers(s);
    uint8_t too_deep = 0;
    return interrupts ? enter(s, (struct call_node){.address = mark->address, .is_far = true},
                              &s->caller, &too_deep)
                      : NULL;
}

static void change_context(struct call_stacks *s, struct code_context context) {
    const struct pt_image *images = s->trace->pt.images->list.items;
    for (uint32_t image = s->context.image; image < context.image && context.image != NO_ID;
         image++) {
        if (images[image].ends_in_exec)
            forget_callers(s);
    }
    map_free(&s->visit_ids); // Addresses now mean something else.
    s->context = context;
}

struct weft_error *call_stacks_add(struct call_stacks *s, const struct decoder *d) {
    for (const struct pt_step *step = d->steps.items; step < d->steps.items + d->steps.count;
         step++) {
        if (UNLIKELY(step->first & STEP_MARK)) {
            TRY(add_mark(s, &d->marks.items[step->first & ~STEP_MARK]));
            continue;
        }
        // The kernel's code is the same in every context.
        if (UNLIKELY(d->context.image != s->context.image ||
                     d->context.machine != s->context.machine) &&
            !is_kernel_address(d->graph.addresses.items[step->first]))
            change_context(s, d->context);
        TRY(add_block(s, &d->graph, *step));
    }
    return NULL;
}

struct weft_error *call_stacks_collect(struct call_stacks *s) {
    for (size_t i = 0; i < s->busy_visits.count; i++) {
        struct visit *visit = &s->visits.items[s->busy_visits.items[i]];
        for (size_t j = 0; j < visit->count; j++) {
            uint32_t leaf = s->leaves.items[visit->first_leaf + j];
            if (!s->nodes.items[leaf].weight)
                TRY_ALLOC(vec_push(&s->busy_nodes, leaf));
            s->nodes.items[leaf].weight += visit->times;
        }
        visit->times = 0;
    }
    s->busy_visits.count = 0;
    return NULL;
}

void call_stacks_free(struct call_stacks *s) {
    vec_free(&s->nodes);
    map_free(&s->frame_ids);
    map_free(&s->node_ids);
    map_free(&s->visit_ids);
    vec_free(&s->visits);
    vec_free(&s->leaves);
    vec_free(&s->busy_visits);
    vec_free(&s->busy_nodes);
}
