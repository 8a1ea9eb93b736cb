/// ETL files, and the Xpress compression of their buffers.
#include "fuzz/fuzz.h"

#include "input/xpress.h"
#include "support/etl_example.h"

static void add_machine(struct etl_writer *w) {
    etl_classic(w, ETL_IMAGE_GUID, 36, "puqqus", APP, PID, (uint64_t)1, (uint64_t)2, 1, "app.pdb");
    etl_example(w);
    etl_classic(w, ETL_IMAGE_GUID, 0, "ppuuw", APP, (uint64_t)IMAGE_SIZE, PID, 5, u"app.exe");
    etl_classic(w, ETL_SYSTEM_GUID, 35, "ww", u"\\Device\\HarddiskVolume2", u"D:");
    etl_classic(w, ETL_SYSTEM_GUID, 33, "ww", u"C:\\Windows\\system32", u"C:\\Windows\\");
    etl_classic(w, ETL_SYSTEM_GUID, 32, "zww", 8, u"22631.1", u"Windows 11");
    etl_event(w, ETL_SCRIPT_GUID, 1, "u", PID);
    etl_event(w, ETL_STUDIO_GUID, 1, "uuq", PID, 2, (uint64_t)ETL_START);
    etl_record(w, 0x0548, 2, "uuw", PID, MAIN, u"named");
}

static void add_samples(struct etl_writer *w) {
    etl_source(w, 29, 1000, u"LLCMisses");
    etl_sample(etl_at(w, 10, 0), 0, MAIN, KERNEL + 1);
    etl_stack(w, 10, MAIN, ETL_LIST(KERNEL + 1, KERNEL + 3));
    etl_key(w, ETL_USER_KEY, 10, MAIN, 77);
    etl_sample(etl_at(w, 20, 0), 29, MAIN, APP + 1);
    etl_stack(w, 20, MAIN, ETL_LIST(APP + 1, APP + 9));
    etl_define(w, ETL_KEY_EVICTED, 77, ETL_LIST(APP + 5));
    etl_image(w, ETL_IMAGE_UNLOAD, PID, APP, IMAGE_SIZE, u"\\Device\\HarddiskVolume2\\app.exe");
    etl_process(w, ETL_PROCESS_START, 200, PID, "child.exe", u"child");
    etl_thread(w, ETL_THREAD_END, PID, MAIN, u"");
}

static void add_switches(struct etl_writer *w) {
    etl_record(w, 0x0f30, 2, "uww", 2, u"TotalCycles", u"InstructionRetired");
    for (uint64_t i = 1; i <= 3; i++) {
        const uint64_t totals[] = {100 * i, 50 * i, 0};
        etl_at(w, 10 * i, 0)->counters = totals;
        etl_switch_to(w, i % 2 ? WORKER : MAIN, ETL_WAITING, i % 2 ? MAIN : WORKER);
    }
    etl_stack(w, 30, MAIN, ETL_LIST(KERNEL + 1, APP + 3));
    etl_record(w, 0x0532, 2, "ubbbb", WORKER, 0, 0, 0, 0);
    etl_record(w, 0x0f31, 2, "uuuq", 0, 1, 19, (uint64_t)ETL_START + 25);
    // A batch of compact switches.
    etl_record(etl_at(w, 900, 1), 0x0525, 2, "quuzbbzhuq", (uint64_t)ETL_START + 100, MAIN, WORKER,
               56, 8, 10, 14, 10U << 2, 2U | 20U << 15, 3U | 200U << 2 | (uint64_t)1 << 32);
    w->buffer_flags = 2;
}

static void seed(struct fuzz_seeds *seeds) {
    for (unsigned form = 0; form < 6; form++) {
        WRITER w = {.compressed = form / 2 == 1, .narrow = form / 2 == 2};
        add_machine(&w);
        (form % 2 ? add_switches : add_samples)(&w);
        append_file(seed_new(seeds), etl_save(&w, "seed.etl"));
    }
    // Flags, a literal, and a match that repeats it nine times.
    static const uint8_t packed[] = {10, 0, 0xff, 0xff, 0xff, 0x7f, 'a', 6, 0};
    strbuf_add_bytes(seed_of_kind(seeds, 'X'), packed, sizeof packed);
}

/// An input that starts with 'X' is a size, and then what should inflate to it.
static struct weft_error *run(const struct fuzz_job *job) {
    struct cursor packed = job->input;
    if (cursor_u8(&packed) != 'X')
        return fuzz_trace_file(job);
    size_t size = cursor_u16(&packed);
    AUTO_FREE uint8_t *bytes = array_new(size, 1);
    TRY_ALLOC(bytes);
    if (xpress_inflate(packed, bytes, size))
        fwrite(bytes, 1, size, job->out);
    return NULL;
}

const struct fuzz_target etl_target = {"etl", seed, run};
