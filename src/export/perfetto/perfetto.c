/// A Perfetto trace: the packets of each part in turn.
#include "export/formats.h"
#include "export/perfetto/writer.h"

static perfetto_part *const parts[] = {
    perfetto_write_schedule,
    perfetto_write_counters,
    perfetto_write_samples,
    perfetto_write_calls,
};

static void perfetto_free(struct perfetto *p) {
    timeline_free(&p->timeline);
    names_free(&p->names);
    outstream_free(&p->stream);
    for (size_t field = 0; field < INTERNED_FIELDS; field++)
        series_free(&p->sent[field]);
    map_free(&p->texts);
    strbuf_free(&p->interned);
    map_free(&p->tracks);
}

static struct weft_error *write_perfetto(struct export_job *job) {
    AUTO(perfetto_free) struct perfetto p = {.job = job, .trace = job->trace};
    p.out = &p.stream.bytes;
    TRY(timeline_init(&p.timeline, job));
    TRY(outstream_open(&p.stream, job, false));
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        perfetto_start_sequence(&p);
        TRY(parts[i](&p));
    }
    if (!p.has_events)
        return selection_why_empty(&job->selection, job->options);
    TRY(timeline_finish(&p.timeline));
    return outstream_finish(&p.stream);
}

const struct export_format perfetto_export = {
    .name = "perfetto",
    .ending = ".pftrace",
    .patterns = (const char *const[]){"*.pftrace.gz", "*.perfetto-trace", "*.perfetto", NULL},
    .is_binary = true,
    .write = write_perfetto,
};
