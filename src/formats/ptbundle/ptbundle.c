#include "formats/ptbundle/ptbundle.h"

#include "formats/ptbundle/reader.h"

#include <errno.h>

#define DESCRIPTION_NAME "trace.json"

/// Its keys come in any order, and one that is faulty must still be told what it lacks.
static bool is_description(const struct input *file) {
    static const char *const signs[] = {"\"intel-pt\"",   "\"cpuInfo\"",
                                        "\"iptTrace\"",   "\"contextSwitchTrace\"",
                                        "\"systemPath\"", "\"tscPerfZeroConversion\""};
    size_t start = 0;
    while (start < file->head_size && file->head[start] &&
           strchr(" \t\r\n" BYTE_ORDER_MARK, file->head[start]))
        start++;
    if (start == file->head_size || file->head[start] != '{')
        return false;
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (memmem(file->head, file->head_size, signs[i], strlen(signs[i])))
            return true;
    }
    return false;
}

static bool recognise(const struct input *input) {
    if (!input->is_folder)
        return is_description(input);
    AUTO(input_cleanup) struct input *file = NULL;
    AUTO(error_cleanup) struct weft_error *err = input_open_member(input, DESCRIPTION_NAME, &file);
    return err || (file && is_description(file)); // Reading will say why it cannot be opened.
}

static struct weft_error *add_stream(struct bundle_reader *r, const char *name, uint32_t cpu,
                                     uint32_t thread) {
    struct pt_recording *pt = &r->trace->pt;
    struct pt_stream empty = {
        .cpu = cpu, .thread = thread, .reference = ns_to_tsc(&pt->conversion, r->trace->end)};
    TRY_ALLOC(vec_push(&pt->streams, empty));
    struct pt_stream *stream = &pt->streams.items[pt->streams.count - 1];
    TRY(bundle_load(r, name, &stream->bytes.items, &stream->bytes.count));
    stream->bytes.capacity = stream->bytes.count;
    return builder_progress(r->builder, pt->streams.count,
                            MAX(r->description.cpus.count, r->description.threads.count));
}

/// Sets `members` to a thread of each process, by its pid.
static struct weft_error *add_thread(struct bundle_reader *r, struct task task, struct map *members,
                                     uint32_t *ret) {
    *ret = builder_thread(r->builder, task);
    TRY_ALLOC(*ret != NO_ID && vec_push(&r->trace->pt.threads, *ret) &&
              map_put(members, task.pid, 0, *ret));
    if (r->trace->executions.count) // The switches show the whole machine.
        builder_mark_target(r->builder, *ret, NULL);
    return NULL;
}

static struct weft_error *add_threads(struct bundle_reader *r, struct map *members) {
    const struct description *description = &r->description;
    for (size_t i = 0; i < description->threads.count; i++) {
        const struct bundle_thread *listed = &description->threads.items[i];
        uint32_t thread = NO_ID;
        TRY(add_thread(r, (struct task){listed->pid, listed->tid}, members, &thread));
        if (listed->stream && !description->is_per_cpu)
            TRY(add_stream(r, listed->stream, NO_ID, thread));
    }
    for (size_t i = 0; i < description->cpus.count; i++) {
        const struct bundle_cpu *cpu = &description->cpus.items[i];
        uint32_t thread = NO_ID;
        if (r->trace->pt.is_kernel_bundle)
            TRY(add_thread(r, (struct task){KERNEL_PID, cpu->id}, members, &thread));
        TRY(add_stream(r, cpu->stream, cpu->id, thread));
    }
    return NULL;
}

static struct weft_error *add_modules(struct bundle_reader *r, const struct map *members) {
    for (size_t i = 0; i < r->description.modules.count; i++) {
        const struct bundle_module *module = &r->description.modules.items[i];
        TRY(builder_progress(r->builder, i, r->description.modules.count));
        uint32_t thread = map_get(members, module->pid, 0);
        if (thread == NO_ID)
            continue;
        struct module_identity identity = {
            .kind = MODULE_IMAGE,
            .path = builder_string(r->builder, text_of(module->system_path)),
            .build_id = module->build_id};
        TRY(bundle_find_copy(r, module->file ? module->file : module->system_path, &identity.copy));
        // The kernel's blocks are shared by all processes, so its mapping must be too.
        builder_load_image(r->builder, module->load_address >> 63 ? NO_ID : thread, &identity,
                           module->load_address);
    }
    return NULL;
}

static struct weft_error *describe(struct bundle_reader *r) {
    struct weft_trace *trace = r->trace;
    const struct pt_cpu_info *cpu = &trace->pt.cpu_info;
    const char *triple = r->description.triple;
    trace->variant = trace->pt.is_kernel_bundle  ? "kernel"
                     : r->description.is_per_cpu ? "per CPU"
                                                 : "per thread";
    if (triple && *triple)
        trace->machine.architecture =
            builder_string(r->builder, (struct text){triple, strcspn(triple, "-")});
    if (cpu->is_intel)
        TRY_ALLOC(trace->machine.cpu_id = arena_printf(&trace->arena, "GenuineIntel,%u,%u,%u",
                                                       cpu->family, cpu->model, cpu->stepping));
    return NULL;
}

static void reader_free(struct bundle_reader *r) {
    description_free(&r->description);
    map_free(&r->loaded);
    vec_free(&r->copies);
    map_free(&r->copy_ids);
}

static struct weft_error *read_bundle(const struct input *input, struct builder *builder) {
    AUTO(input_cleanup) struct input *member = NULL;
    if (input->is_folder) {
        TRY(input_open_member(input, DESCRIPTION_NAME, &member));
        if (!member)
            return error_system(ENOENT, input->path, "open its " DESCRIPTION_NAME);
    }
    const struct input *file = member ? member : input;
    AUTO(reader_free) struct bundle_reader r = {builder, builder_trace(builder)};
    r.archive = member && input->archive ? input : NULL;
    r.path = file->path;
    TRY(bundle_read_description(&r, file));
    TRY(describe(&r));

    builder_expect_pt(builder);
    r.trace->pt.lists_threads = true;
    if (r.description.is_per_cpu && !r.trace->pt.is_kernel_bundle)
        TRY(bundle_read_switches(&r));
    AUTO(map_free) struct map members = {0};
    TRY(add_threads(&r, &members));
    return add_modules(&r, &members);
}

const struct format ptbundle_format = {
    .name = "ptbundle",
    .title = "LLDB Intel PT bundles",
    .advice = {.for_switches = "trace with LLDB's 'process trace start --per-cpu-tracing', or with "
                               "'perf record -e intel_pt//u'",
               .for_samples = "no instruction was decoded; 'weft instructions' shows why",
               .for_stacks = "they are rebuilt from the calls that were traced",
               .for_counters = "a bundle has none but traced_instructions; use 'weft record'",
               .for_wakeups = "a bundle has no wake-ups; use 'weft record'"},
    .recognise = recognise,
    .read = read_bundle,
};
