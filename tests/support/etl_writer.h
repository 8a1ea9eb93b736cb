/// Writes Windows ETL files for tests. Records go to the buffer of the CPU that etl_at() chose.
#pragma once

#include "base/strbuf.h"

#include <uchar.h>

enum {
    ETL_CPUS = 4,
    ETL_BUFFER_SIZE = 4096,
    ETL_START = 5000000, ///< The header's time stamp. Tests give ticks since then.

    ETL_PROCESS_START = 0x0301,
    ETL_PROCESS_END = 0x0302,
    ETL_PROCESS_RUNDOWN = 0x0303,
    ETL_THREAD_START = 0x0501,
    ETL_THREAD_END = 0x0502,
    ETL_THREAD_RUNDOWN = 0x0503,
    ETL_THREAD_LAST_RUNDOWN = 0x0504,
    ETL_IMAGE_LOAD = 0x030a,
    ETL_IMAGE_UNLOAD = 0x1402,
    ETL_IMAGE_RUNDOWN = 0x1403,
    ETL_IMAGE_LAST_RUNDOWN = 0x1404,
    ETL_KEY_EVICTED = 0x1823,
    ETL_KEY_RUNDOWN = 0x1824,
    ETL_KERNEL_KEY = 0x1825,
    ETL_USER_KEY = 0x1826,

    ETL_READY = 1,
    ETL_WAITING = 5,
};

#define ETL_IMAGE_GUID "b3e675d7-2554-4f18-830b-2762732560de"
#define ETL_SYSTEM_GUID "9b79ee91-b5fd-41c0-a243-4248e266e9d0"
#define ETL_STUDIO_GUID "9e5f9046-43c6-4f62-ba13-7b19896253ff"
#define ETL_SCRIPT_GUID "460b83b6-fc11-481b-b7aa-4038ca4c4c48"

/// A list of numbers that ends with 0.
#define ETL_LIST(...) ((const uint64_t[]){__VA_ARGS__, 0})

/// A zeroed one writes a plain 64-bit file with ticks of 100 ns.
struct etl_writer {
    bool narrow, compressed;
    uint64_t frequency;
    uint64_t start_delay; ///< In ticks, from ETL_START to this file's header.
    uint32_t build;       ///< Of Windows; by default 22631.
    uint32_t events_lost, buffers_lost;
    uint16_t buffer_flags; ///< For the next buffer that is flushed.
    uint32_t padding;      ///< Unused bytes in each compressed buffer: none, or at least 300.

    uint64_t ticks;
    unsigned cpu;
    const uint64_t *counters; ///< For the header of the next kernel record.
    struct strbuf records[ETL_CPUS], buffers;
    uint32_t buffer_count;
};

void etl_writer_free(struct etl_writer *w);

/// Sets the time and the CPU of the records that follow.
struct etl_writer *etl_at(struct etl_writer *w, uint64_t ticks, unsigned cpu);

/// Ends the buffer of the current CPU, and returns its offset in the file.
size_t etl_flush(struct etl_writer *w);

/// Ends all buffers, the last CPU's first, and writes the file to the scratch folder.
const char *etl_save(struct etl_writer *w, const char *name);

/// A kernel record. Each letter of `layout` takes an argument: b, h and u are unsigned of 1, 2 and
/// 4 bytes; q and p are a uint64_t as 8 bytes or as a pointer; P is an ETL_LIST of pointers; s and
/// w are narrow and wide strings; g is a GUID as text; z is a count of zero bytes.
void etl_record(struct etl_writer *w, unsigned hook, unsigned version, const char *layout, ...);

/// Records that a GUID names: with a full header, and with an event header and one extended item.
void etl_classic(struct etl_writer *w, const char *guid, unsigned type, const char *layout, ...);
void etl_event(struct etl_writer *w, const char *guid, unsigned id, const char *layout, ...);

void etl_process(struct etl_writer *w, unsigned hook, unsigned pid, unsigned parent,
                 const char *name, const char16_t *command_line);
void etl_thread(struct etl_writer *w, unsigned hook, unsigned pid, unsigned tid,
                const char16_t *name);
void etl_image(struct etl_writer *w, unsigned hook, unsigned pid, uint64_t base, uint64_t size,
               const char16_t *path);
void etl_source(struct etl_writer *w, unsigned number, unsigned interval, const char16_t *name);

/// Source 0 is the timer.
void etl_sample(struct etl_writer *w, unsigned source, unsigned tid, uint64_t address);
void etl_switch_to(struct etl_writer *w, unsigned old_tid, unsigned old_state, unsigned new_tid);
void etl_stack(struct etl_writer *w, uint64_t owner_ticks, unsigned tid, const uint64_t *frames);
void etl_key(struct etl_writer *w, unsigned hook, uint64_t owner_ticks, unsigned tid, uint64_t key);
void etl_define(struct etl_writer *w, unsigned hook, uint64_t key, const uint64_t *frames);
