/// Intel PT. An input's first byte says whether the rest is one thread's packets, the files of a
/// bundle that was traced on each CPU, or a perf.data.
#include "fuzz/fuzz.h"

#include "support/pt_writer.h"
#include "symbols/lookup.h"

enum {
    PACKETS,
    BUNDLE,
    PERF,
    KINDS,
};

/// The example of the other tests runs for too long.
static const char source[] = "volatile unsigned sink;\n"
                             "void leaf(unsigned n) { sink += n; }\n"
                             "void walk(unsigned n) { if (n) walk(n - 1); sink++; }\n"
                             "void (*volatile table[])(unsigned) = {leaf, walk};\n"
                             "int main(void) {\n"
                             "    for (unsigned i = 0; i < 6; i++) table[i % 2](i);\n"
                             "    system_call(39);\n"
                             "    if (sink == 1) for (;;);\n"
                             "    return 0;\n"
                             "}\n";

static const char *const bundle_files[] = {"trace.json", "0.pt", "0.switches", "1.pt",
                                           "1.switches"};

static struct ptw *traced(const struct ptw_run *program, struct ptw_options options) {
    options.psb_period = 64;
    struct ptw *w = ptw_create(options);
    ptw_thread(w, 10, 11, program);
    if (options.per_cpu)
        ptw_thread(w, 10, 12, program);
    if (options.other_packets)
        ptw_overflow(w, 11, 50, 20);
    ptw_execute(w, 11, 0, 80);
    if (options.per_cpu)
        ptw_execute(w, 12, 0, 40);
    ptw_execute(w, 11, 1, PTW_ALL);
    return w;
}

static void keep_bundle(const char *description, const char *folder) {
    run("rm -rf %s; mv \"$(dirname '%s')\" %s", folder, description, folder);
}

static void add_bundle(struct strbuf *seed, const char *description) {
    keep_bundle(description, "per-cpu");
    for (size_t i = 0; i < COUNT_OF(bundle_files); i++) {
        append_file(seed, scratch_path("per-cpu/%s", bundle_files[i]));
        strbuf_add(seed, FUZZ_SEPARATOR);
    }
}

static void seed(struct fuzz_seeds *seeds) {
    static const struct ptw_options forms[] = {
        {.no_return_compression = true, .full_addresses = true},
        {.mtc = true, .cyc = true, .long_tnt = true, .other_packets = true, .interrupt_every = 30},
        {.per_cpu = true, .mtc = true, .cyc = true},
    };
    const struct ptw_run *program = ptw_program("app", 64, "-O0", source);
    static struct ptw_run in_sysroot; // A finding must not depend on the scratch folder's name.
    in_sysroot = *program;
    in_sysroot.path = "/app";
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        append_file(seed_of_kind(seeds, PERF), ptw_save_perf(traced(&in_sysroot, forms[i]), 100));
        if (forms[i].per_cpu) {
            add_bundle(seed_of_kind(seeds, BUNDLE), ptw_save_bundle(traced(program, forms[i])));
            add_bundle(seed_of_kind(seeds, BUNDLE),
                       ptw_save_kernel_bundle(traced(program, forms[i])));
        } else {
            keep_bundle(ptw_save_bundle(traced(program, forms[i])), "per-thread");
            append_file(seed_of_kind(seeds, PACKETS), scratch_path("per-thread/11.pt"));
        }
    }
}

static struct weft_error *run_pt(const struct fuzz_job *job) {
    struct fuzz_job rest = *job;
    switch (cursor_u8(&rest.input) % KINDS) {
    case PACKETS:
        fuzz_write(fuzz_path("per-thread/11.pt").text, rest.input);
        return fuzz_trace(job, fuzz_path("per-thread/trace.json").text, NULL);
    case BUNDLE:
        for (size_t i = 0; i < COUNT_OF(bundle_files); i++)
            fuzz_write(fuzz_path("per-cpu/%s", bundle_files[i]).text, fuzz_next_part(&rest.input));
        return fuzz_trace(job, fuzz_path("per-cpu").text, NULL);
    default:
        return fuzz_trace_file(&rest);
    }
}

const struct fuzz_target pt_target = {"pt", seed, run_pt, "gcc"};
