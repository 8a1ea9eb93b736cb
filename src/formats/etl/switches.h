/// Context switches, their counters, and wake-ups.
#pragma once

#include "formats/etl/changes.h"

struct cpu_state {
    uint32_t corruptions; ///< How many reports say that its counters are corrupt now.
    bool spoiled;         ///< They have been since its last switch.
};

struct switches {
    struct map pairs; ///< Of tids that switches name, while the trace may be a filtered one.
    bool filtered;
    const char *counter_names[MOST_COUNTERS];
    uint32_t counters[MOST_COUNTERS]; ///< The builder's.
    size_t counter_count;
    VEC(struct cpu_state) cpus;
};

struct thread_switch {
    uint64_t ticks;
    uint32_t old_tid, new_tid; ///< `new_tid` is NO_ID if it is not known.
    uint32_t state;            ///< Of the old thread, as the kernel numbers them.
    int32_t priority;          ///< Of the new one.
};

MUST_CHECK struct weft_error *etl_note_switch(struct etl_reader *r,
                                              const struct thread_switch *event);
MUST_CHECK struct weft_error *etl_note_counter_list(struct etl_reader *r, struct record *record);
MUST_CHECK struct weft_error *etl_note_corruption(struct etl_reader *r, struct record *record);
void etl_detect_filter(struct etl_reader *r);
void etl_change_counters(struct etl_reader *r, const struct change *change);
/// Whether the record fits.
bool etl_decode_switch(struct record *record, struct thread_switch *ret);
MUST_CHECK struct weft_error *etl_switch(struct etl_reader *r, const struct thread_switch *record,
                                         struct cursor counters, uint32_t cpu);
void etl_read_ready(struct etl_reader *r, struct record *record, uint32_t cpu);
