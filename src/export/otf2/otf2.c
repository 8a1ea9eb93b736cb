/// Opens the archive, hands each selected thread to the writers, and closes it.
#include "export/otf2/otf2.h"

#include "analysis/profile.h"
#include "analysis/topdown.h"
#include "export/otf2/writer.h"

enum {
    BYTES_PER_MEMBER = 16, ///< More than one member of a group takes in its definition.
};

// The selection ----------------------------------------------------------------------------------

/// Of the events that are read as a group, the one that a profile would put first.
static struct weft_error *choose_profile_event(struct otf2_writer *w) {
    struct selection groups = w->job->selection;
    AUTO_FREE bool *sources = array_new(w->trace->sources.count, sizeof *sources);
    TRY_ALLOC(groups.sources = sources);
    for (size_t i = 0; i < w->trace->sources.count; i++)
        sources[i] = w->trace->sources.items[i].from_reads;
    AUTO(profile_events_free) struct profile_events events = {0};
    TRY(profile_events_find(&groups, &events));
    w->profile_event = events.count ? events.ids[0] : NO_ID;
    return NULL;
}

static struct weft_error *select_rows(struct otf2_writer *w) {
    const struct weft_trace *trace = w->trace;
    struct selection *s = &w->job->selection;
    selection_drop_switch_sources(s);
    TRY(choose_profile_event(w));
    TRY(topdown_setup_init(&w->topdown, trace, w->job->options->model));
    w->view = trace->counters.count ? FROM_COUNTERS : FROM_SAMPLES;
    if (w->topdown.count)
        w->view = topdown_best_view(&w->topdown, w->view);

    bool has_times = trace->start != UNKNOWN;
    w->start = has_times ? MAX(trace->start, s->from) : 0;
    w->end = MAX(has_times ? MIN(trace->end, s->to) : 0, w->start);
    TRY(by_thread_init(&w->executions, s, ROWS_EXECUTIONS));
    TRY(by_thread_init(&w->samples, s, ROWS_SAMPLES));
    return by_thread_init(&w->tallies, s, ROWS_TALLIES);
}

static size_t rows_before(const struct otf2_writer *w, size_t thread) {
    return w->executions.starts[thread] + w->samples.starts[thread] + w->tallies.starts[thread];
}

// The archive ------------------------------------------------------------------------------------

static struct weft_error *status(struct otf2_writer *w) {
    // What the library met comes first, since our own failure may be its result.
    OTF2_ErrorCode cause = otf2_library_take_error();
    if (cause == OTF2_SUCCESS && w->own_failure)
        return TAKE(w->own_failure);
    cause = cause == OTF2_SUCCESS ? w->failure : cause;
    if (cause == OTF2_SUCCESS)
        return NULL;
    TRY_ALLOC(cause != OTF2_ERROR_MEM_ALLOC_FAILED);
    return error_create(WEFT_ERROR_SYSTEM, &(struct error_context){.file = w->job->path},
                        "cannot write the archive: %s", w->otf2.error_get_description(cause));
}

static OTF2_FlushType always_flush(void *context, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool is_final) {
    (void)context, (void)type, (void)location, (void)caller, (void)is_final;
    return OTF2_FLUSH;
}

static void set_properties(struct otf2_writer *w) {
    const struct machine *machine = &w->trace->machine;
    const char *const properties[][2] = {
        {"LO2S::UNAME::SYSNAME", machine->system},
        {"LO2S::UNAME::NODENAME", machine->host},
        {"LO2S::UNAME::RELEASE", machine->release},
        {"LO2S::UNAME::MACHINE", machine->architecture},
        {"WEFT::COMMAND_LINE", machine->command_line},
        {"WEFT::FORMAT", w->trace->format},
    };
    otf2_check(w, w->otf2.set_creator(w->archive, "weft " WEFT_VERSION));
    for (size_t i = 0; i < COUNT_OF(properties); i++) {
        // The anchor file is one small chunk.
        char value[1024];
        if (properties[i][1] && snprintf(value, sizeof value, "%s", properties[i][1]) > 0)
            otf2_check(w, w->otf2.set_property(w->archive, properties[i][0], value, true));
    }
}

static struct weft_error *open_archive(struct otf2_writer *w) {
    // Every location clears a chunk for its events. A group must fit in one for definitions.
    uint64_t members = MAX(w->trace->threads.count, w->trace->code.places.count);
    uint64_t chunk =
        MIN(OTF2_CHUNK_SIZE_MIN * (1 + members * BYTES_PER_MEMBER / OTF2_CHUNK_SIZE_MIN),
            OTF2_CHUNK_SIZE_MAX);
    w->archive =
        w->otf2.open(w->job->folder, ARCHIVE_NAME, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN, chunk,
                     OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    if (!otf2_allocated(w, w->archive))
        return status(w);
    static const OTF2_FlushCallbacks flush = {.otf2_pre_flush = always_flush};
    otf2_check(w, w->otf2.set_flush_callbacks(w->archive, &flush, NULL));
    otf2_check(w, w->otf2.set_serial_collective_callbacks(w->archive));
    set_properties(w);
    otf2_check(w, w->otf2.open_evt_files(w->archive));
    w->global = w->otf2.get_global_def_writer(w->archive);
    otf2_allocated(w, w->global);
    return status(w);
}

static struct weft_error *write_threads(struct otf2_writer *w) {
    size_t threads = w->trace->threads.count;
    TRY_ALLOC(w->stack_contexts =
                  array_new(w->trace->code.stacks.count, sizeof *w->stack_contexts));
    for (uint32_t id = 0; id < threads; id++) {
        if (rows_before(w, id) == rows_before(w, id + 1))
            continue;
        struct thread_scope scope = {id, otf2_process_group(w, id)};
        TRY(status(w));
        otf2_write_timeline(w, &scope);
        otf2_write_metrics(w, &scope);
        TRY(status(w));
        TRY(progress_report(&w->job->progress, "exporting", w->rows_done, w->rows));
    }
    return NULL;
}

static struct weft_error *close_archive(struct otf2_writer *w) {
    otf2_check(w, w->otf2.close_evt_files(w->archive));
    otf2_write_local_definitions(w);
    otf2_define_groups(w);
    otf2_define_metrics(w);
    otf2_check(w, w->otf2.close(TAKE(w->archive)));
    return status(w);
}

static void writer_free(struct otf2_writer *w) {
    if (w->archive)
        w->otf2.close(w->archive);
    buckets_free(&w->executions);
    buckets_free(&w->samples);
    buckets_free(&w->tallies);
    error_destroy(w->own_failure);
    struct map *maps[] = {&w->group_ids,  &w->region_ids, &w->line_ids,     &w->generator_ids,
                          &w->member_ids, &w->class_ids,  &w->instance_ids, NULL};
    for (struct map **map = maps; *map; map++)
        map_free(*map);
    for (size_t i = 0; i < w->groups.count; i++)
        vec_free(&w->groups.items[i].ranks);
    for (size_t i = 0; i < w->modules.count; i++)
        vec_free(&w->modules.items[i].regions);
    names_free(&w->names);
    strbuf_free(&w->scratch);
    vec_free(&w->groups);
    vec_free(&w->thread_locations);
    free(w->stack_contexts);
    vec_free(&w->path);
    vec_free(&w->modules);
    vec_free(&w->metrics);
    vec_free(&w->class_members);
}

static struct weft_error *write_archive(struct export_job *job) {
    AUTO(writer_free) struct otf2_writer w = {.job = job, .trace = job->trace};
    TRY(otf2_library_load(&w.otf2));
    TRY(select_rows(&w));
    struct error_context context = {.file = job->trace->path,
                                    .remedy = "'weft threads' shows what the trace holds"};
    size_t threads = job->trace->threads.count;
    if (!rows_before(&w, threads))
        return error_create(WEFT_ERROR_NO_DATA, &context,
                            "no execution, sample or count is selected");
    if (*w.topdown.candidates)
        TRY(warnings_add(&job->warnings, topdown_no_model(job->trace, &w.topdown, NULL)));
    w.rows = w.executions.starts[threads] + w.samples.starts[threads];
    TRY(open_archive(&w));
    otf2_define_machine(&w);
    TRY(write_threads(&w));
    return close_archive(&w);
}

static struct weft_error *check_library(void) {
    struct otf2_library library;
    return otf2_library_load(&library);
}

const struct export_format otf2_export = {
    .name = "otf2",
    .ending = ".otf2",
    .is_folder = true,
    .check = check_library,
    .write = write_archive,
};
