/// The samples of `perf record --off-cpu`, which weigh the nanoseconds that a thread was away.
#include "formats/perf/reader.h"

/// When the recording ends, perf adds a total for each thread and stack. These have times from
/// here on, only so that they sort last, and a CPU of 0.
#define TIME_OF_TOTALS (UINT64_MAX << 32)

bool perf_unwrap_off_cpu(const struct perf_event *event, struct perf_sample *sample) {
    if (sample->stamp.time >= TIME_OF_TOTALS) {
        sample->stamp.time = UNKNOWN;
        sample->stamp.cpu = NO_ID;
    }
    if (!(event->attr.sample_type & HAS_RAW))
        return true;

    // A BPF program wrote this while another thread still had the CPU, so only its payload counts.
    struct cursor payload = sample->raw;
    sample->stamp.pid = cursor_u32(&payload);
    sample->stamp.tid = cursor_u32(&payload);
    sample->period = cursor_u64(&payload);
    sample->chain = cursor_take_array(&payload, cursor_u64(&payload), 8);
    sample->mode = MODE_USER;
    sample->ip = cursor_peek_u64(&sample->chain, 8); // It follows the marker of user mode.
    return !payload.overrun;
}
