/// Samples, and their sources.
#pragma once

#include "formats/etl/changes.h"

struct sample_source {
    uint32_t id;     ///< The builder's.
    uint64_t weight; ///< Of a sample now, or UNKNOWN.
    uint64_t since;  ///< When the first weight was recorded.
};

struct sources {
    struct map ids; ///< By the trace's number.
    VEC(struct sample_source) list;
};

MUST_CHECK struct weft_error *etl_note_source(struct etl_reader *r, struct record *record);
MUST_CHECK struct weft_error *etl_read_sample(struct etl_reader *r, struct record *record,
                                              uint32_t cpu);
