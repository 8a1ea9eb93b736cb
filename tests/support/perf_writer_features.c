/// The features: names, groups, build ids and tracing data.
#include "support/perf_writer_state.h"

#include <stdio.h>

#define SCHED_SWITCH_ID 316
#define BUILD_ID_HAS_SIZE 0x8000

void pw_feature(struct pw *w, unsigned feature, struct pw_bytes payload) {
    w->has_feature[feature] = true;
    strbuf_truncate(&w->features[feature].bytes, 0);
    pw_add(&w->features[feature], payload);
}

static void add_string(struct pw_buffer *out, const char *text) {
    pw_int(out, pw_padded(text), 4);
    pw_text(out, text, pw_padded(text));
}

void pw_string_feature(struct pw *w, unsigned feature, const char *text) {
    pw_feature(w, feature, BYTES(""));
    add_string(&w->features[feature], text);
}

void pw_build_id(struct pw *w, const char *path, struct pw_bytes id) {
    PW_BUFFER(body, w);
    pw_int(&body, (uint32_t)-1, 4);
    pw_add(&body, id);
    pw_zeros(&body, 20 - id.size);
    pw_int(&body, id.size, 1);
    pw_zeros(&body, 3);
    pw_text(&body, path, pw_padded(path) + 4);
    uint16_t mode = path[0] == '[' ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    w->has_feature[PW_HAS_BUILD_IDS] = true;
    pw_frame(&w->features[PW_HAS_BUILD_IDS], w->options.pipe ? PW_BUILD_ID : 0,
             mode | BUILD_ID_HAS_SIZE, pw_view(&body));
}

static void describe_names(struct pw *w, struct pw_buffer *out) {
    pw_int(out, w->event_count, 4);
    pw_int(out, w->options.attr_size, 4);
    for (size_t i = 0; i < w->event_count; i++) {
        pw_add_attr(w, out, &w->events[i]);
        pw_int(out, PW_CPUS, 4);
        add_string(out, w->events[i].name);
        pw_add_ids(out, i);
    }
}

static void describe_groups(struct pw *w, struct pw_buffer *out, size_t groups) {
    pw_int(out, groups, 4);
    for (size_t i = 0; i < w->event_count; i++) {
        if (w->events[i].members) {
            add_string(out, "{anon_group}");
            pw_int(out, i, 4);
            pw_int(out, w->events[i].members, 4);
        }
    }
}

/// Marks a feature as present. False if it already was.
static bool claim(struct pw *w, unsigned feature) {
    bool taken = w->has_feature[feature];
    w->has_feature[feature] = true;
    return !taken;
}

void pw_describe_events(struct pw *w) {
    size_t groups = 0;
    for (size_t i = 0; i < w->event_count; i++)
        groups += w->events[i].members != 0;
    if (claim(w, PW_HAS_CPU_COUNT))
        pw_words(&w->features[PW_HAS_CPU_COUNT], WORDS(pw_pair(w, PW_CPUS, PW_CPUS)));
    if (w->event_count && w->events[0].name && claim(w, PW_HAS_EVENT_NAMES))
        describe_names(w, &w->features[PW_HAS_EVENT_NAMES]);
    if (groups && claim(w, PW_HAS_GROUPS))
        describe_groups(w, &w->features[PW_HAS_GROUPS], groups);
}

static void add_name(struct pw_buffer *out, const char *name) {
    pw_text(out, name, strlen(name) + 1);
}

static void add_file(struct pw_buffer *out, const char *text) {
    pw_int(out, strlen(text), 8);
    strbuf_add(&out->bytes, text);
}

void pw_tracing_data_with(struct pw *w, const char *system, const char *const *formats) {
    pw_feature(w, PW_HAS_TRACING_DATA, BYTES("\027\010Dtracing"));
    struct pw_buffer *out = &w->features[PW_HAS_TRACING_DATA];
    add_name(out, "0.6");
    pw_int(out, w->options.big_endian, 1);
    pw_int(out, 8, 1);
    pw_int(out, 4096, 4);
    add_name(out, "header_page");
    add_file(out, "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
                  "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
                  "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
                  "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;\n");
    add_name(out, "header_event");
    add_file(out, "");
    pw_int(out, 0, 4); // No ftrace formats.
    pw_int(out, 1, 4);
    add_name(out, system);
    size_t count = 0;
    while (formats[count])
        count++;
    pw_int(out, count, 4);
    for (size_t i = 0; i < count; i++)
        add_file(out, formats[i]);
    pw_zeros(out, 4 + 4 + 8); // No symbols, printk formats or command names.
}

void pw_sched_switch_event(struct pw *w, struct pw_event event, unsigned padding) {
    static const struct {
        const char *declaration;
        unsigned size;
    } fields[] = {
        {"char prev_comm[16]", 16}, {"pid_t prev_pid", 4},      {"int prev_prio", 4},
        {"long prev_state", 8},     {"char next_comm[16]", 16}, {"pid_t next_pid", 4},
        {"int next_prio", 4},
    };
    AUTO(strbuf_free) struct strbuf format = {0};
    strbuf_printf(&format,
                  "name: sched_switch\nID: %d\nformat:\n"
                  "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
                  "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n",
                  SCHED_SWITCH_ID);
    unsigned offset = 8 + padding;
    for (size_t i = 0; i < COUNT_OF(fields); offset += fields[i++].size)
        strbuf_printf(&format, "\tfield:%s;\toffset:%u;\tsize:%u;\tsigned:1;\n",
                      fields[i].declaration, offset, fields[i].size);
    strbuf_add(&format, "\nprint fmt: \"prev_pid=%d next_pid=%d\", REC->prev_pid, REC->next_pid\n");
    pw_tracing_data(w, "sched", strbuf_text(&format));

    w->sched_padding = padding;
    event.type = PERF_TYPE_TRACEPOINT;
    event.config = SCHED_SWITCH_ID;
    event.sample_type = (event.sample_type ? event.sample_type : PW_BASIC) | PERF_SAMPLE_RAW;
    pw_add_event(w, event);
}

static void add_sched_task(struct pw_buffer *out, int32_t tid) {
    char name[16];
    snprintf(name, sizeof name, "t%d", tid);
    pw_text(out, name, sizeof name);
    pw_int(out, (uint32_t)tid, 4);
    pw_int(out, 120, 4);
}

size_t pw_put_sched_switch(struct pw *w, int32_t prev, uint64_t state, int32_t next,
                           const struct pw_fields *f) {
    PW_BUFFER(raw, w);
    pw_int(&raw, SCHED_SWITCH_ID, 2);
    pw_zeros(&raw, 2);
    pw_int(&raw, (uint32_t)prev, 4);
    pw_zeros(&raw, w->sched_padding);
    add_sched_task(&raw, prev);
    pw_int(&raw, state, 8);
    add_sched_task(&raw, next);

    struct pw_fields sample = *f;
    sample.raw = pw_view(&raw);
    sample.misc = PERF_RECORD_MISC_KERNEL;
    return pw_put_sample(w, &sample);
}
