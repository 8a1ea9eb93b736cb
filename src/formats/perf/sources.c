/// Ties the file's events to the model's sources and counters, and names them.
#include "formats/perf/reader.h"
#include "model/linux_state.h"

uint32_t perf_source(struct perf_reader *r, struct perf_event *event, bool at_switch,
                     bool from_reads) {
    if (UNLIKELY(event->sources[at_switch] == NO_ID))
        event->sources[at_switch] = builder_add_source(
            r->builder, &(struct source){.at_switch = at_switch, .from_reads = from_reads});
    return event->sources[at_switch];
}

uint32_t perf_counter(struct perf_reader *r, struct perf_event *event) {
    if (UNLIKELY(event->counter == NO_ID))
        event->counter = builder_add_counter(r->builder, NULL, NULL);
    return event->counter;
}

static uint32_t type_and_scope(const struct attr *attr) {
    return attr->type << 8 | (uint32_t)(attr->flags & (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL));
}

bool perf_is_sampled(const struct perf_reader *r, const struct perf_event *event) {
    return map_get(&r->sampled_codes, event->attr.config, type_and_scope(&event->attr)) != NO_ID;
}

static enum switch_evidence evidence_of(const struct perf_event *event) {
    const struct attr *attr = &event->attr;
    if (attr->flags & ATTR_CONTEXT_SWITCH)
        return EVIDENCE_RECORDS;
    bool every_switch = attr->period == 1 && !(attr->flags & ATTR_FREQUENCY);
    bool reads = attr->period && (attr->sample_type & HAS_READ);
    if (!event->at_switch || !(attr->sample_type & HAS_TIME) || !(every_switch || reads))
        return EVIDENCE_NONE;
    return event->tracepoint ? EVIDENCE_TRACEPOINT : EVIDENCE_SAMPLES;
}

static void prepare_event(struct perf_reader *r, struct perf_event *event) {
    const struct attr *attr = &event->attr;
    const struct tracepoint *tracepoint =
        attr->type == TYPE_TRACEPOINT ? tracepoints_find(&r->tracepoints, attr->config) : NULL;
    if (tracepoint)
        event_set_name(event, builder_string(r->builder, text_of(tracepoint->name)),
                       NAME_TRACING_DATA);
    if (tracepoint && tracepoint->kind != TRACEPOINT_OTHER && (attr->sample_type & HAS_RAW))
        event->tracepoint = tracepoint;

    if ((attr->flags & ATTR_USE_CLOCK_ID) && attr->clock_id == LINUX_CLOCK_MONOTONIC)
        r->trace->machine.monotonic_clock = true;

    const char *name = tracepoint ? tracepoint->name : event->name;
    event->at_switch =
        attr_is_software(attr, SOFTWARE_CONTEXT_SWITCHES) ||
        (attr->type == TYPE_TRACEPOINT && name && starts_with(name, "sched:sched_switch"));
    event->is_off_cpu =
        attr_is_software(attr, SOFTWARE_BPF_OUTPUT) && name && !strcmp(name, "offcpu-time");
    if (evidence_of(event) > r->evidence) {
        r->evidence = evidence_of(event);
        r->switch_event = (size_t)(event - r->events.list.items);
    }

    r->reads_per_thread |= (attr->flags & ATTR_INHERIT) && (attr->sample_type & HAS_READ);
    r->reads_switches |= event->at_switch && attr->period && (attr->sample_type & HAS_READ);
    event->only_schedules = event->tracepoint && event->tracepoint->kind != TRACEPOINT_SWITCH &&
                            !(attr->sample_type & (HAS_IP | HAS_CALLCHAIN));

    // An event that could have had samples is listed even if it has none.
    if (attr->period && !attr_is_software(attr, SOFTWARE_DUMMY) && !event->only_schedules)
        perf_source(r, event, event->at_switch, attr->sample_type & HAS_READ);
}

struct weft_error *perf_prepare(struct perf_reader *r) {
    bool has_switch_fields = false;
    for (; r->prepared_events < r->events.list.count; r->prepared_events++) {
        struct perf_event *event = &r->events.list.items[r->prepared_events];
        prepare_event(r, event);
        if (event->attr.period && !event->attr.config1 && !(event->attr.sample_type & HAS_READ))
            TRY_ALLOC(
                map_put(&r->sampled_codes, event->attr.config, type_and_scope(&event->attr), 0));
        has_switch_fields |= event->tracepoint && event->tracepoint->kind == TRACEPOINT_SWITCH;
    }
    if (has_switch_fields && !r->survey.done)
        TRY(perf_survey(r));
    // Switch records cannot tell the tasks outside a namespace from each other, or from idle.
    if (r->survey.in_namespace && !r->survey.per_task)
        r->evidence = EVIDENCE_TRACEPOINT;
    else if (r->has_switch_records)
        r->evidence = EVIDENCE_RECORDS;
    if (r->evidence != EVIDENCE_NONE)
        builder_expect_switches(r->builder);

    const struct machine *machine = &r->trace->machine;
    r->knows_preemption = !linux_is_before(machine->release, 4, 17);
    r->has_old_states = linux_is_before(machine->release, 4, 14);
    struct symbol_search *search = &r->trace->code.search;
    search->host = machine->host;
    search->kernel_release = machine->release;
    search->architecture = machine->architecture;
    return NULL;
}

static struct weft_error *name_by_attr(struct perf_reader *r, struct perf_event *event) {
    const char *pmu = NULL;
    uint32_t type = attr_pmu(&event->attr);
    for (size_t i = 0; type != NO_ID && !pmu && i < r->pmus.count; i++)
        pmu = r->pmus.items[i].type == type ? r->pmus.items[i].name : NULL;
    // Without their names, the two kinds of core must still be told apart.
    char number[32];
    if (!pmu && type != NO_ID && type != event->attr.type &&
        snprintf(number, sizeof number, "cpu_%u", type) > 0)
        pmu = number;

    AUTO(strbuf_free) struct strbuf name = {0};
    attr_describe(&event->attr, pmu, &name);
    TRY_ALLOC(!name.failed);
    event->name = builder_string(r->builder, text_of(name.data));
    return NULL;
}

struct weft_error *perf_finish_events(struct perf_reader *r) {
    if (!r->events.list.count)
        return input_damage(r->input, PIPE_HEADER_SIZE, "the trace ends before it names any event");
    for (size_t i = 0; i < r->events.list.count; i++) {
        struct perf_event *event = &r->events.list.items[i];
        if (!event->name)
            TRY(name_by_attr(r, event));
        for (size_t view = 0; view < COUNT_OF(event->sources); view++) {
            if (event->sources[view] != NO_ID)
                r->trace->sources.items[event->sources[view]].name = event->name;
        }
        if (event->counter != NO_ID) {
            struct counter *counter = &r->trace->counters.items[event->counter];
            counter->raw_name = counter->spelling = event->name;
        }
        // perf closes a recording with totals that repeat what the kernel's LOST records said.
        if (!r->has_lost_records)
            builder_loss(r->builder,
                         &(struct loss_event){.cause = LOSS_SAMPLES,
                                              .count = event->closing_lost,
                                              .time = UNKNOWN,
                                              .cpu = NO_ID,
                                              .source = event->sources[event->at_switch],
                                              .offset = UNKNOWN});
    }
    return NULL;
}
