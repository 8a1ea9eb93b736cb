/// What the parts of the OTF2 export share.
///
/// Locations are written one after another, so that only one buffer is held at a time. A
/// definition is written when it is first used, unless it refers to a location: those come last.
/// Failure sticks, and is checked after each thread.
#pragma once

#include "analysis/topdown_setup.h"
#include "export/by_thread.h"
#include "export/export.h"
#include "export/names.h"
#include "export/otf2/library.h"

#define ARCHIVE_NAME "traces"

enum {
    MOST_MEMBERS = 255, ///< Of a metric class.
};

/// A location group, with the communicator of the same number.
struct process_group {
    uint32_t node, name, context;
    VEC(uint64_t) ranks; ///< Its threads' positions in `thread_locations`.
};

/// A class, or an instance of one. They share their numbers.
struct metric {
    uint32_t first_member, member_count; ///< A class's range of `class_members`.
    uint32_t class;                      ///< An instance's; else NO_ID.
    uint64_t recorder, scope;
};

/// The values of one metric event.
struct metric_values {
    uint32_t members[MOST_MEMBERS];
    OTF2_Type types[MOST_MEMBERS];
    OTF2_MetricValue values[MOST_MEMBERS];
    size_t count;
};

/// A location whose events are being written. Its file is opened by the first of them.
struct location {
    OTF2_EvtWriter *events;
    uint64_t id;
    uint64_t time; ///< Of its last event.
};

/// The thread that is being written.
struct thread_scope {
    uint32_t thread, group, context;
    uint64_t location;
};

struct stack_context {
    uint32_t context;
    uint32_t depth; ///< Below the thread's context.
};

struct module_regions {
    VEC(uint64_t) regions;
};

struct otf2_writer {
    struct otf2_library otf2;
    struct export_job *job;
    const struct weft_trace *trace;
    OTF2_Archive *archive;
    OTF2_GlobalDefWriter *global;
    OTF2_ErrorCode failure;
    struct weft_error *own_failure; ///< Or a cancellation. `failure` is then set too.
    uint64_t rows_done, rows;       ///< Executions and samples.
    uint64_t start, end;            ///< Of the archive, on the trace's clock.
    struct buckets executions, samples, tallies;

    struct names names;
    uint32_t string_count; ///< The names that have been defined, each under its own number.
    struct strbuf scratch;
    uint32_t node_count;
    uint64_t location_count;
    struct map group_ids; ///< By process.
    VEC(struct process_group) groups;
    VEC(uint64_t) thread_locations;

    uint32_t region_count, context_count;
    struct map region_ids, line_ids, generator_ids;
    /// By stack. Contexts only count up, so those below the thread's own are an earlier thread's.
    struct stack_context *stack_contexts;
    VEC(uint32_t) path;                 ///< Scratch: stacks, and then places.
    VEC(struct module_regions) modules; ///< By module.
    uint32_t profile_event;             ///< Of the events that a group reads, the one to show.

    struct topdown_setup topdown;
    enum count_view view;
    struct map member_ids, class_ids, instance_ids;
    VEC(struct metric) metrics;
    VEC(OTF2_MetricMemberRef) class_members;
};

static inline void otf2_check(struct otf2_writer *w, OTF2_ErrorCode code) {
    w->failure = w->failure == OTF2_SUCCESS ? code : w->failure;
}

/// Notes whether memory ran out, and returns `allocated`.
static inline bool otf2_allocated(struct otf2_writer *w, bool allocated) {
    otf2_check(w, allocated ? OTF2_SUCCESS : OTF2_ERROR_MEM_ALLOC_FAILED);
    return allocated;
}

/// Notes a failure that is not the library's, while there is none yet. `err` may be NULL.
static inline void otf2_stop(struct otf2_writer *w, struct weft_error *err) {
    w->own_failure = err;
    otf2_check(w, err ? OTF2_ERROR_INTERRUPTED_BY_CALLBACK : OTF2_SUCCESS);
}

/// Reports progress now and then. False if the export has failed, or is cancelled.
static inline bool otf2_goes_on(struct otf2_writer *w) {
    if (w->failure == OTF2_SUCCESS)
        otf2_stop(w, export_progress(w->job, "exporting", w->rows_done, w->rows));
    return w->failure == OTF2_SUCCESS;
}

/// Numbers a key like map_intern(). Returns whether it is new, and so has to be defined.
static inline bool otf2_is_new(struct otf2_writer *w, struct map *ids, uint64_t key,
                               uint32_t subkey, uint32_t *id) {
    size_t count = ids->count;
    *id = map_intern(ids, key, subkey);
    return otf2_allocated(w, *id != NO_ID) && ids->count > count;
}

// definitions.c

/// The string of one of `names`.
OTF2_StringRef otf2_name(struct otf2_writer *w, uint32_t name);

/// NULL is the empty string.
OTF2_StringRef otf2_string(struct otf2_writer *w, const char *text);
PRINTF_LIKE(2, 3) OTF2_StringRef otf2_printf(struct otf2_writer *w, const char *format, ...);

/// The clock, the machine and its CPUs.
void otf2_define_machine(struct otf2_writer *w);

/// The group of a thread's process, or NO_ID if memory ran out.
uint32_t otf2_process_group(struct otf2_writer *w, uint32_t thread);

/// The groups of locations and of regions, and the communicators.
void otf2_define_groups(struct otf2_writer *w);

// locations.c

/// Opens the location if need be, and gives the timestamp for an event at `time`, which is moved
/// up to the one before it. False if the export has failed.
bool otf2_stamp(struct otf2_writer *w, struct location *location, uint64_t time, uint64_t *ret);

/// Closes and defines a location, if it was opened.
void otf2_close_location(struct otf2_writer *w, struct location *location, OTF2_StringRef name,
                         OTF2_LocationType type, uint32_t group);

/// Readers complain unless each location has a file of local definitions, even an empty one.
void otf2_write_local_definitions(struct otf2_writer *w);

// contexts.c

/// The calling context of a process or a thread, with a region of its own.
uint32_t otf2_task_context(struct otf2_writer *w, OTF2_StringRef name, uint32_t parent);

/// The calling context of a stack under a thread's.
struct stack_context otf2_stack_context(struct otf2_writer *w, uint32_t stack, uint32_t root);

uint32_t otf2_generator(struct otf2_writer *w, uint32_t source);

// timeline.c

/// Writes the thread's location: its executions and samples.
void otf2_write_timeline(struct otf2_writer *w, struct thread_scope *scope);

// metrics.c

/// Writes the metric CPU, which is -1 off the CPU, on a thread's location.
void otf2_write_cpu(struct otf2_writer *w, struct location *location, uint64_t time, int64_t cpu);

/// Writes the thread's metric location, if it has any counts.
void otf2_write_metrics(struct otf2_writer *w, const struct thread_scope *scope);

/// The metric classes and their instances.
void otf2_define_metrics(struct otf2_writer *w);
