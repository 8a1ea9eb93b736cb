#include "formats/perf/decode.h"

struct reads decode_reads(const struct attr *attr, struct cursor *body) {
    uint64_t format = attr->read_format;
    size_t times = size_of_fields(format & (READ_ENABLED | READ_RUNNING));
    size_t each = 8 + size_of_fields(format & (READ_ID | READ_LOST));
    if (!(format & READ_GROUP))
        return (struct reads){cursor_take(body, each + times), format, UNKNOWN};
    uint64_t count = cursor_u64(body);
    cursor_skip(body, format & READ_ENABLED ? 8 : 0);
    uint64_t running = format & READ_RUNNING ? cursor_u64(body) : UNKNOWN;
    return (struct reads){cursor_take_array(body, count, each), format & (READ_ID | READ_LOST),
                          running};
}

bool reads_next(struct reads *reads, struct read_value *value) {
    if (!cursor_left(&reads->values))
        return false;
    value->value = cursor_u64(&reads->values);
    cursor_skip(&reads->values, size_of_fields(reads->format & (READ_ENABLED | READ_RUNNING)));
    value->id = reads->format & READ_ID ? cursor_u64(&reads->values) : UNKNOWN;
    cursor_skip(&reads->values, reads->format & READ_LOST ? 8 : 0);
    return true;
}

static struct cursor read_branches(const struct attr *attr, struct cursor *c) {
    uint64_t count = cursor_u64(c);
    cursor_skip(c, attr->branch_sample_type & BRANCH_HW_INDEX ? 8 : 0);
    struct cursor entries = cursor_take_array(c, count, BRANCH_ENTRY_SIZE);
    if (attr->branch_sample_type & BRANCH_COUNTERS)
        cursor_take_array(c, count, 8);
    return entries;
}

static struct cursor read_user_stack(struct cursor *c) {
    uint64_t size = cursor_u64(c);
    struct cursor dump = cursor_take(c, size);
    uint64_t valid = size ? cursor_u64(c) : 0;
    return cursor_take(&dump, MIN(valid, size));
}

/// The fields after the call chain, which most samples lack.
static void read_rare_fields(const struct attr *attr, struct cursor *c,
                             struct perf_sample *sample) {
    uint64_t fields = attr->sample_type;
    if (fields & HAS_RAW)
        sample->raw = cursor_take(c, cursor_u32(c));
    if (fields & HAS_BRANCH_STACK)
        sample->branches = read_branches(attr, c);
    if (fields & HAS_REGS_USER) {
        sample->user_abi = cursor_u64(c);
        sample->user_registers =
            cursor_take(c, sample->user_abi ? size_of_fields(attr->user_registers) : 0);
    }
    if (fields & HAS_STACK_USER)
        sample->user_stack = read_user_stack(c);
    cursor_skip(c, fields & (HAS_WEIGHT | HAS_WEIGHT_STRUCT) ? 8 : 0);
    cursor_skip(c, size_of_fields(fields & (HAS_DATA_SRC | HAS_TRANSACTION)));
    if ((fields & HAS_REGS_INTR) && cursor_u64(c))
        cursor_skip(c, size_of_fields(attr->interrupt_registers));
    cursor_skip(c, size_of_fields(fields & (HAS_PHYS_ADDR | HAS_CGROUP | HAS_DATA_PAGE_SIZE |
                                            HAS_CODE_PAGE_SIZE)));
    if (fields & HAS_AUX)
        cursor_skip(c, cursor_u64(c));
}

enum fit decode_sample(const struct perf_event *event, const struct record *record,
                       struct perf_sample *sample) {
    const struct attr *attr = &event->attr;
    uint64_t fields = attr->sample_type;
    // Field by field, and with copies for the rare parts: a cursor that lives in memory is written
    // in pieces and then copied whole, which stalls the processor at every sample.
    struct cursor c = {record->body.at, record->body.end, record->body.swap, record->body.overrun};

    sample->stamp = decode_stamp(&event->sample, &c);
    sample->mode = record_mode(record);
    sample->ip = cursor_peek_u64(&c, event->sample.ip);
    sample->period = cursor_peek_u64(&c, event->sample.period);
    sample->reads = (struct reads){{c.at, c.at}, 0, UNKNOWN};
    sample->raw = (struct cursor){c.at, c.at};
    sample->branches = (struct cursor){c.at, c.at};
    sample->user_registers = (struct cursor){c.at, c.at};
    sample->user_stack = (struct cursor){c.at, c.at};
    sample->user_abi = 0;
    cursor_skip(&c, event->sample.size);
    if (fields & HAS_READ) {
        struct cursor rest = c;
        sample->reads = decode_reads(attr, &rest);
        c = rest;
    }
    sample->chain = cursor_take_array(&c, fields & HAS_CALLCHAIN ? cursor_u64(&c) : 0, 8);
    if ((fields & ~(uint64_t)HAS_IDENTIFIER) >= HAS_RAW) {
        struct cursor rest = c;
        read_rare_fields(attr, &rest, sample);
        c = rest;
    }
    if (c.overrun)
        return FIT_NONE;
    if (LIKELY(cursor_left(&c) < 8 || fields > HAS_KNOWN))
        return FIT_EXACT;
    // A misread group would turn into several samples.
    return fields & HAS_READ ? FIT_NONE : FIT_LOOSE;
}
