/// CTF. An input's first byte picks one of several traces, and the rest replaces either its
/// streams or its metadata.
#include "fuzz/fuzz.h"

#include "support/ctf_writer.h"
#include "support/shell.h"

#include <unistd.h>

#define COUNTED "u64:perf_cpu_instructions u32:perf_thread_page_fault i32:pid i32:tid"
#define STACKS "stack:callstack_kernel stack:callstack_user"

static const struct cw_options forms[] = {
    {.contexts = {COUNTED, STACKS}},
    {.contexts = {COUNTED " " STACKS}, .json = true, .large_headers = true},
    {.contexts = {STACKS}, .big_endian = true, .aligned = true, .metadata_packets = true},
    {.perf = true},
};

/// The types that the writer has no use for, in traces that follow those of `forms`.
static const char *const by_hand[] = {
    "/* CTF 1.8 */ typealias integer { size = 8; } := u8; env { a = \"b\"; c = -1; };\n"
    "clock { name = c; freq = 1000; offset_s = 2; }; trace { byte_order = le; };\n"
    "stream { packet.context := struct { u8 cpu_id; };\n"
    "  event.header := struct { u8 id; u8 timestamp; }; };\n"
    "event { name = sched_switch; id = 0; fields := struct { u8 prev_tid, next_tid; }; };\n"
    "event { id = 1; fields := struct { u8 n; typedef u8 pair[2]; enum e : u8 { x, y = 2 ... 9 };\n"
    "  variant v { pair x; struct { string s[n]; u8 g[event.fields.n][3]; } align(8) y; };\n"
    "  enum e t; variant v <t> it; integer { size = 3; signed = true; byte_order = be; } b;\n"
    "  floating_point { exp_dig = 8; mant_dig = 24; align = 8; } f; }; };\n",

    "\36{'type':'preamble','version':2}\36{'type':'clock-class','id':'c','frequency':1000}"
    "\36{'type':'field-class-alias','name':'u8','field-class':{'type':"
    "'fixed-length-unsigned-integer','length':8,'byte-order':'little-endian','alignment':8}}"
    "\36{'type':'data-stream-class','packet-context-field-class':{'type':'structure',"
    "'member-classes':[{'name':'cpu_id','field-class':'u8'}]},"
    "'event-record-header-field-class':{'type':'structure','member-classes':["
    "{'name':'id','field-class':{'type':'fixed-length-unsigned-integer','length':8,"
    "'byte-order':'little-endian','roles':['event-record-class-id']}},"
    "{'name':'b','field-class':{'type':'variable-length-unsigned-integer',"
    "'roles':['default-clock-timestamp']}}]}}"
    "\36{'type':'event-record-class','name':'sched_switch','payload-field-class':{'type':"
    "'structure','member-classes':[{'name':'prev_tid','field-class':'u8'},"
    "{'name':'next_tid','field-class':'u8'}]}}"
    "\36{'type':'event-record-class','id':1,'payload-field-class':{'type':'structure',"
    "'member-classes':[{'name':'n','field-class':'u8'},"
    "{'name':'o','field-class':{'type':'optional','selector-field-location':{'path':['n']},"
    "'selector-field-ranges':[[1,9]],'field-class':'u8'}},"
    "{'name':'s','field-class':{'type':'null-terminated-string','encoding':'utf-16le'}},"
    "{'name':'a','field-class':{'type':'static-length-array','length':7,'element-field-class':"
    "{'type':'dynamic-length-blob','length-field-location':{'path':['n']}}}}]}}",
};

static const char stream_by_hand[] = "\0\0\x10\0\7\1\x20\1\2\0\0tuvwxyz\0\x30\7\0";

static const char *const streams[] = {"channel0_0", "channel0_1", "channel1_0"};

enum {
    TRACES = COUNT_OF(forms) + COUNT_OF(by_hand),
};

static void add_kernel_events(struct ctf_writer *w) {
    cw_event(w, 10, "lttng_statedump_process_state", "tid=7 pid=7 ppid=1 name=app");
    cw_switch(w, 100, 0, 7, "@perf_cpu_instructions=10 @callstack_kernel=1,2");
    cw_event(w, 110, "sched_process_fork", "parent_tid=7 child_tid=8 child_pid=8 vtids=8");
    cw_event(w, 120, "irq_handler_entry", "name=disk");
    cw_event(w, 130, "sched_waking", "tid=8");
    cw_event(w, 140, "irq_handler_exit", "irq=0");
    cw_switch(w, 200, 7, 8, "@perf_cpu_instructions=50 @callstack_user=3 prev_state=1");
    cw_flush(w, 210, 2);
    cw_event(w, 1 << 28, "sched_process_exec", "filename=/bin/a tid=8 old_tid=8");
    cw_event(w, 1 << 29, "sched_process_exit", "tid=8");
    cw_select(w, 0, 1);
    cw_switch(w, 300, 0, 7, "@perf_cpu_instructions=5 @perf_thread_page_fault=2 @tid=7");
}

static void write_form(const char *folder, struct cw_options options) {
    options.packet_size = 512;
    struct ctf_writer *w = cw_create_with(folder, options);
    if (options.perf) {
        cw_event(w, 10, "sched:sched_switch", "prev_pid=0 next_pid=7 next_comm=app");
        cw_event(w, 20, "sched:sched_waking", "pid=8 perf_tid=7 perf_pid=7");
        cw_event(w, 30, "sched:sched_switch", "prev_pid=7 next_pid=8 perf_tid=7 perf_pid=7");
    } else {
        add_kernel_events(w);
    }
    if (options.contexts[1]) {
        cw_select(w, 1, 0);
        cw_switch(w, 200, 7, 8, "@callstack_kernel=1,2");
    }
    cw_finish(w);
}

static void write_by_hand(unsigned trace, const char *metadata) {
    char name[32];
    snprintf(name, sizeof name, "ctf%u/metadata", trace);
    write_quoted(name, metadata);
    fuzz_write(scratch_path("ctf%u/%s", trace, streams[0]),
               cursor_over(stream_by_hand, sizeof stream_by_hand - 1, false));
}

static void write_trace(unsigned trace) {
    if (trace < COUNT_OF(forms))
        write_form(path_base(scratch_path("ctf%u", trace)), forms[trace]);
    else
        write_by_hand(trace, by_hand[trace - COUNT_OF(forms)]);
}

static void seed_streams(struct fuzz_seeds *seeds) {
    for (unsigned trace = 0; trace < TRACES; trace++) {
        write_trace(trace);
        struct strbuf *seed = seed_of_kind(seeds, trace);
        for (size_t i = 0; i < COUNT_OF(streams); i++) {
            const char *path = scratch_path("ctf%u/%s", trace, streams[i]);
            if (access(path, F_OK) == 0)
                append_file(seed, path);
            strbuf_add(seed, FUZZ_SEPARATOR);
        }
    }
}

static struct weft_error *run_streams(const struct fuzz_job *job) {
    struct cursor rest = job->input;
    unsigned trace = cursor_u8(&rest) % TRACES;
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        fuzz_write(fuzz_path("ctf%u/%s", trace, streams[i]).text, fuzz_next_part(&rest));
    return fuzz_trace(job, fuzz_path("ctf%u", trace).text, NULL);
}

static void seed_metadata(struct fuzz_seeds *seeds) {
    for (unsigned trace = 0; trace < TRACES; trace++) {
        write_trace(trace);
        append_file(seed_of_kind(seeds, trace), scratch_path("ctf%u/metadata", trace));
    }
}

static struct weft_error *run_metadata(const struct fuzz_job *job) {
    struct cursor rest = job->input;
    unsigned trace = cursor_u8(&rest) % TRACES;
    fuzz_write(fuzz_path("ctf%u/metadata", trace).text, rest);
    return fuzz_trace(job, fuzz_path("ctf%u", trace).text, NULL);
}

const struct fuzz_target ctf_streams_target = {"ctf_streams", seed_streams, run_streams};
const struct fuzz_target ctf_metadata_target = {"ctf_metadata", seed_metadata, run_metadata};
