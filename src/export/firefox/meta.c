/// What the profile says of itself, and of the data in its markers.
#include "export/firefox/writer.h"

#include <inttypes.h>

enum {
    END_MARGIN_NS = 1000, ///< Enough to survive the rounding of times to doubles.
};

#define CATEGORIES                                                                                 \
    "[{\"name\":\"Other\",\"color\":\"grey\",\"subcategories\":[\"Other\"]},"                      \
    "{\"name\":\"User\",\"color\":\"yellow\",\"subcategories\":[\"Other\"]},"                      \
    "{\"name\":\"Kernel\",\"color\":\"orange\",\"subcategories\":[\"Other\"]}]"

const char *firefox_cpu_unit(const struct firefox *f) {
    const struct walked_event *primary = f->walk.events.items;
    if (!f->walk.events.count || !primary->has_weights || primary->event->at_switch)
        return NULL;
    if (primary->event->is_clock)
        return "ns";
    return strcmp(primary->event->common, "cycles") == 0 ? "variable CPU cycles" : NULL;
}

/// The mean time between samples. The format needs one also where they follow no clock.
static uint64_t interval_ns(const struct firefox *f) {
    size_t count = f->samples.starts[f->trace->threads.count];
    if (!count || !f->walk.events.items[0].event->is_clock)
        return NS_PER_MS;
    uint64_t weight = 0;
    for (size_t i = 0; i < count; i++)
        weight = add_known(weight, sample_walk_read(&f->walk, f->samples.ids[i]).weight);
    return weight < count ? NS_PER_MS : weight / count;
}

static const char *field_format(const struct column *column) {
    if (column->type == WEFT_REAL)
        return "decimal";
    if (column->unit == UNIT_NONE)
        return "string";
    return column->unit == UNIT_NS ? "nanoseconds" : "integer";
}

static void write_marker_schema(struct firefox *f) {
    strbuf_add(f->out, ",\n\"markerSchema\":[{\"name\":\"Execution\",\"display\":"
                       "[\"marker-chart\",\"marker-table\",\"timeline-overview\"],"
                       "\"tableLabel\":\"{marker.data.end_state}\",\"data\":[");
    for (size_t i = 0; i < f->timeline.details.count; i++) {
        const struct column *column = timeline_detail(&f->timeline, i);
        add_cell(f, i ? ",{\"key\":" : "{\"key\":", cell_text(f->keys[i]));
        add_cell(f, ",\"label\":", cell_text(column->name));
        strbuf_printf(f->out, ",\"format\":\"%s\",\"searchable\":true}", field_format(column));
    }
    strbuf_add(f->out, "]},{\"name\":\"Count\",\"display\":[\"marker-chart\",\"marker-table\"],"
                       "\"chartLabel\":\"{marker.data.event}\","
                       "\"tableLabel\":\"{marker.data.event}: {marker.data.count}\",\"data\":["
                       "{\"key\":\"event\",\"format\":\"string\",\"searchable\":true},"
                       "{\"key\":\"count\",\"format\":\"integer\"},"
                       "{\"key\":\"cpu\",\"format\":\"string\"},"
                       "{\"key\":\"counts\",\"format\":\"string\"}]}]");
}

void firefox_write_meta(struct firefox *f) {
    const struct machine *machine = &f->trace->machine;
    AUTO(strbuf_free) struct strbuf product = {0};
    strbuf_add(&product, machine->target ? machine->target : path_base(f->trace->path));
    if (f->period)
        strbuf_printf(&product, " (%s, %" PRIu64 " a sample)", f->walk.events.items[0].event->name,
                      f->period);
    else if (f->walk.events.count)
        strbuf_printf(&product, " (%s)", f->walk.events.items[0].event->name);
    f->out->failed |= product.failed;

    strbuf_add(f->out, "{\"meta\":{\"version\":24,\"presymbolicated\":true,\"processType\":0,"
                       "\"stackwalk\":1,\"debug\":0,\"gcpoison\":0,\"asyncstack\":0,"
                       "\"startTime\":0,\"shutdownTime\":null,\"categories\":" CATEGORIES);
    add_milliseconds(f, ",\"interval\":", interval_ns(f));
    if (f->timeline.start < f->timeline.end) {
        add_time(f, ",\"profilingStartTime\":", f->timeline.start);
        // The profiler leaves out a sample that is at the very end.
        add_time(f, ",\"profilingEndTime\":", add_known(f->timeline.end, END_MARGIN_NS));
    }
    add_cell(f, ",\"product\":", cell_text(strbuf_text(&product)));
    add_if_known(f, ",\"oscpu\":", cell_text(machine->system));
    add_if_known(f, ",\"abi\":", cell_text(machine->architecture));
    add_if_known(f, ",\"CPUName\":", cell_text(machine->cpu_name));
    if (machine->cpus)
        add_if_known(f, ",\"logicalCPUs\":", cell_id(machine->cpus));
    if (firefox_cpu_unit(f))
        strbuf_printf(f->out,
                      ",\"sampleUnits\":{\"time\":\"ms\",\"eventDelay\":\"ms\","
                      "\"threadCPUDelta\":\"%s\"}",
                      firefox_cpu_unit(f));
    write_marker_schema(f);
    strbuf_add(f->out, "},\n\"libs\":[],\"processes\":[],\"pausedRanges\":[],\"threads\":[");
}
