/// Reports samples, and the counter values that samples and exiting threads read.
#include "formats/perf/reader.h"

/// One value of a group, as the model takes it.
struct member {
    struct perf_event *event;
    struct reading reading;
    uint32_t gauge_cpu;
    bool is_trigger; ///< It is in the group only to have it read at each switch.
};

/// Walks the values that one record read.
struct group {
    const struct perf_reader *reader;
    const struct perf_event *sampler;
    const struct stamp *stamp;
    uint32_t thread;
    struct reads reads;
    size_t position;
};

static bool next_member(struct group *group, struct member *member) {
    const struct perf_events *events = &group->reader->events;
    const struct attr *attr = &group->sampler->attr;
    for (struct read_value value; reads_next(&group->reads, &value);) {
        // With no ids, the members are the events that follow the one that samples.
        size_t index = (size_t)(group->sampler - events->list.items) + group->position++;
        const struct event_id *id = events_find_id(events, value.id);
        if (id)
            index = id->event;
        else if (value.id != UNKNOWN && events->list.count > 1)
            continue;
        if (index >= events->list.count ||
            (!id && events->list.items[index].attr.read_format != attr->read_format) ||
            attr_is_software(&events->list.items[index].attr, SOFTWARE_DUMMY))
            continue;

        uint64_t stream = group->stamp->id != UNKNOWN ? group->stamp->id : group->stamp->cpu;
        member->event = &events->list.items[index];
        member->gauge_cpu = id ? id->cpu : NO_ID;
        member->is_trigger = group->position > 1 && member->event->attr.period == 1 &&
                             attr_is_software(&member->event->attr, SOFTWARE_CONTEXT_SWITCHES);
        member->reading = (struct reading){
            .gauge =
                value.id != UNKNOWN ? value.id : ~key_of_pair((uint32_t)index, (uint32_t)stream),
            .per_thread = (attr->flags & ATTR_INHERIT) && (attr->sample_type & HAS_TID),
            .from_zero = !events->overwritten,
            .value = value.value,
            .time = group->stamp->time,
            .cpu = group->stamp->cpu,
            .thread = group->thread};
        return true;
    }
    return false;
}

/// The event that counts switches is in the group too, and so tells whether any went unread.
static bool covers_several_switches(struct group group) {
    for (struct member member; next_member(&group, &member);) {
        if (member.event == group.sampler) {
            uint64_t switches = builder_peek_at_switch(group.reader->builder, &member.reading);
            return switches != UNKNOWN && switches > 1;
        }
    }
    return false;
}

/// The group's time counted, as a running total of its own. False if the record lacks it.
static bool time_counted(struct group group, struct reading *ret) {
    struct member leader;
    if (group.reads.running == UNKNOWN || !next_member(&group, &leader))
        return false;
    *ret = leader.reading;
    ret->gauge ^= BIT(62);
    ret->value = group.reads.running;
    return true;
}

static uint32_t owner_of_group(const struct attr *attr, uint32_t thread) {
    return (attr->flags & ATTR_INHERIT) ? thread : NO_ID;
}

void perf_throttle_record(struct perf_reader *r, const struct perf_event *event,
                          const struct record *record, const struct stamp *stamp) {
    if (!(event->attr.sample_type & HAS_READ) || !r->reads_switches)
        return;
    struct cursor after_time = cursor_from(record->body, 8);
    const struct event_id *id = events_find_id(&r->events, cursor_u64(&after_time));
    uint32_t thread = perf_thread(r, stamp->pid, stamp->tid, stamp);
    builder_throttle(r->builder, owner_of_group(&event->attr, thread), id ? id->cpu : NO_ID,
                     record->type == RECORD_THROTTLE);
    r->has_throttles = true;
}

static void check_throttling(struct perf_reader *r, struct group group) {
    struct member leader;
    if (r->has_throttles && next_member(&group, &leader) &&
        builder_was_throttled(r->builder, owner_of_group(&group.sampler->attr, group.thread),
                              leader.gauge_cpu))
        builder_taint(r->builder, NO_ID, group.thread, QUALITY_ESTIMATED);
}

/// Whether executions must get their counts from readings that fall anywhere in them.
static bool must_estimate(const struct perf_reader *r, const struct perf_event *reader) {
    return !r->reads_switches && r->evidence == EVIDENCE_RECORDS &&
           (reader->attr.flags & ATTR_INHERIT) && (reader->attr.sample_type & HAS_READ);
}

static uint32_t counter_of(struct perf_reader *r, const struct member *member) {
    return member->is_trigger ? NO_ID : perf_counter(r, member->event);
}

static struct weft_error *add_sample(struct perf_reader *r, const struct sample_event *sample,
                                     uint64_t cookie) {
    uint32_t id = builder_add_sample(r->builder, sample);
    return cookie == UNKNOWN || id == NO_ID ? NULL : perf_defer(r, sample, id, cookie);
}

/// Takes a member's value from a sample inside an execution, and sets the sample's weights.
static void read_between_switches(struct perf_reader *r, const struct group *group,
                                  const struct member *member, struct sample_event *sample) {
    sample->weight = 0;
    if (member->is_trigger)
        return;
    if (must_estimate(r, group->sampler))
        builder_read_between_switches(r->builder, &member->reading, counter_of(r, member),
                                      member->gauge_cpu);
    // An event's own samples say better where it happened.
    if (member->event->attr.period || !perf_is_sampled(r, member->event))
        builder_read_at_sample(r->builder, &member->reading, sample);
}

/// One record is a sample of each member whose value has grown.
static struct weft_error *add_group_samples(struct perf_reader *r, struct group group,
                                            struct sample_event *sample, uint64_t cookie) {
    const struct group whole = group;
    bool at_switch = group.sampler->at_switch;
    bool several = at_switch && covers_several_switches(group);
    struct reading counted;
    if (at_switch && time_counted(group, &counted))
        builder_read_time_counted(r->builder, &counted);
    for (struct member member; next_member(&group, &member);) {
        if (at_switch)
            sample->weight = builder_read_at_switch(r->builder, &member.reading,
                                                    counter_of(r, &member), several);
        else
            read_between_switches(r, &group, &member, sample);
        if (sample->weight == 0 || (sample->weight == UNKNOWN && member.event != group.sampler))
            continue;
        sample->source = perf_source(r, member.event, at_switch, true);
        TRY(add_sample(r, sample, cookie));
    }
    if (at_switch)
        check_throttling(r, whole);
    return NULL;
}

static uint64_t weight_of(const struct attr *attr, const struct perf_sample *sample) {
    if (attr->sample_type & HAS_PERIOD)
        return sample->period;
    return attr->flags & ATTR_FREQUENCY || !attr->period ? UNKNOWN : attr->period;
}

struct weft_error *perf_sample_record(struct perf_reader *r, struct record *record) {
    struct perf_event *event = events_find(&r->events, record);
    if (UNLIKELY(!event))
        return perf_malformed(r, record);
    struct perf_sample decoded;
    enum fit fit = decode_sample(event, record, &decoded);
    if (UNLIKELY(event->is_off_cpu) && fit != FIT_NONE && !perf_unwrap_off_cpu(event, &decoded))
        fit = FIT_NONE;
    if (UNLIKELY(fit != FIT_EXACT))
        TRY(perf_malformed(r, record));
    if (UNLIKELY(fit == FIT_NONE || attr_is_software(&event->attr, SOFTWARE_DUMMY)))
        return NULL;

    struct sample_event sample = {.time = decoded.stamp.time,
                                  .cpu = decoded.stamp.cpu,
                                  .thread = perf_sample_thread(r, event, &decoded),
                                  .mode = decoded.mode,
                                  .address = decoded.ip,
                                  .weight = weight_of(&event->attr, &decoded),
                                  .weight_in_execution = UNKNOWN,
                                  .stack = NO_ID};
    TRY_ALLOC(sample.thread != NO_ID);
    // A thread that is dead by its last switch-out has lost its id.
    if (UNLIKELY(decoded.stamp.tid == NO_ID) && event->at_switch && !event->tracepoint &&
        builder_running_thread(r->builder, sample.cpu) != NO_ID)
        sample.thread = builder_running_thread(r->builder, sample.cpu);
    builder_note_time(r->builder, sample.time);
    if (UNLIKELY(!r->has_kernel_map) && sample.mode == MODE_KERNEL)
        perf_assume_kernel(r);
    uint64_t cookie = UNKNOWN;
    TRY(perf_read_chain(r, &event->attr, &decoded, &sample, &cookie));

    if (cursor_left(&decoded.reads.values)) {
        struct group group = {r, event, &decoded.stamp, sample.thread, decoded.reads};
        TRY(add_group_samples(r, group, &sample, cookie));
    } else if (!event->only_schedules) {
        sample.source = perf_source(r, event, event->at_switch, false);
        TRY(add_sample(r, &sample, cookie));
    }
    if (event->at_switch || event->tracepoint)
        perf_schedule(r, event, &decoded, sample.thread);
    return NULL;
}

static void read_at_exit(struct perf_reader *r, struct group group) {
    const struct group whole = group;
    struct reading counted;
    bool estimates = must_estimate(r, group.sampler) ||
                     (r->reads_switches && builder_missed_last_switch(r->builder, group.thread));
    if (r->reads_switches && time_counted(group, &counted)) {
        counted.per_thread = true;
        if (!builder_read_time_counted_at_exit(r->builder, &counted))
            return;
    }
    for (struct member member; next_member(&group, &member);) {
        member.reading.per_thread = true;
        member.reading.cpu = NO_ID;
        if (!member.is_trigger) {
            uint32_t counter = perf_counter(r, member.event);
            if (estimates)
                builder_read_between_switches(r->builder, &member.reading, counter,
                                              member.gauge_cpu);
            builder_read_at_exit(r->builder, &member.reading, counter, member.gauge_cpu);
        } else if (builder_peek_at_switch(r->builder, &member.reading) != 0 &&
                   (member.gauge_cpu == NO_ID ||
                    builder_running_thread(r->builder, member.gauge_cpu) == group.thread)) {
            builder_taint(r->builder, NO_ID, group.thread, QUALITY_UPPER_BOUND);
        }
    }
    check_throttling(r, whole);
}

/// A recorder ends with a reading for no thread, which holds the kernel's totals of all.
static void read_totals(struct perf_reader *r, struct group group) {
    for (struct member member; next_member(&group, &member);) {
        struct reading *reading = &member.reading;
        if (member.is_trigger)
            continue;
        if (reading->per_thread) {
            builder_read_total(r->builder,
                               &(struct total_reading){.gauge = reading->gauge,
                                                       .value = reading->value,
                                                       .time = reading->time,
                                                       .cpu = member.gauge_cpu,
                                                       .counter = perf_counter(r, member.event),
                                                       .switches_were_read = r->reads_switches});
            continue;
        }
        // The gauge is a CPU's, so the rest belongs to what was running there.
        reading->thread = builder_running_thread(r->builder, member.gauge_cpu);
        if (reading->thread != NO_ID) {
            builder_read_at_exit(r->builder, reading, perf_counter(r, member.event), NO_ID);
            builder_taint(r->builder, NO_ID, reading->thread, QUALITY_ESTIMATED);
        }
    }
}

void perf_read_record(struct perf_reader *r, struct perf_event *event, struct record *record,
                      const struct stamp *stamp) {
    uint32_t pid = cursor_u32(&record->body);
    uint32_t tid = cursor_u32(&record->body);
    struct reads reads = decode_reads(&event->attr, &record->body);
    if (record->body.overrun)
        return;
    struct group group = {r, event, stamp, NO_ID, reads};
    if (tid == NO_ID)
        read_totals(r, group);
    else if ((group.thread = perf_thread(r, pid, tid, stamp)) != NO_ID)
        read_at_exit(r, group);
}
