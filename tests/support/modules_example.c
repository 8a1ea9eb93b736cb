#include "support/modules_example.h"

#include "support/damage.h"
#include "support/perf_writer.h"
#include "symbols/lookup.h"

#define KERNEL 0xffffffff81000000
#define MODULES 0xffffffffc0000000

enum {
    LIBRARIES = 6,
    KERNEL_MODULES = 3,
    SPACING = 1 << 20,
};

static void map_kernel(struct pw *w) {
    write_text("kallsyms", "ffffffff81000000 T _text\nffffffff81000010 T schedule\n"
                           "ffffffff81001000 T _etext\nffffffffc0000000 t first\t[m0]\n"
                           "ffffffffc0100000 t second\t[m1]\nffffffffc0200000 t third\t[m2]\n");
    pw_mmap(w, "[kernel.kallsyms]_text", KERNEL, SPACING, .pid = -1, .pgoff = KERNEL,
            .misc = PERF_RECORD_MISC_KERNEL);
    for (unsigned i = 0; i < KERNEL_MODULES; i++)
        pw_mmap(w, scratch_path("m%u.ko", i), MODULES + (uint64_t)i * SPACING, SPACING, .pid = -1,
                .misc = PERF_RECORD_MISC_KERNEL);
}

/// Returns the offset of `outer`.
static uint64_t map_libraries(struct pw *w) {
    need_programs("gcc llvm-nm readelf");
    write_text("lib.c", "volatile int sink;\n"
                        "static inline void inner(int x) { sink = x; sink = 2 * x; }\n"
                        "void outer(int x) { inner(x); sink = 1; inner(sink); }\n");
    run("gcc -g -gz -O2 -fPIC -shared -Wl,--build-id lib.c -o lib.so;"
        "for i in $(seq %d); do cp lib.so lib$i.so; done",
        LIBRARIES);
    struct build_id id = id_of("lib.so");
    for (unsigned i = 1; i <= LIBRARIES; i++)
        pw_mmap(w, scratch_path("lib%u.so", i), (uint64_t)i * SPACING, SPACING, .tid = 7,
                .build_id = {id.bytes, id.size});
    return offset_of("lib.so", "outer");
}

const char *modules_example(size_t samples) {
    struct pw *w = pw_new();
    pw_event(w, "cycles", .sample_type = PW_CHAINS, .flags = PW_SWITCHES);
    map_kernel(w);
    uint64_t outer = map_libraries(w);
    uint64_t random = 1;
    for (size_t i = 0; i < samples; i++) {
        uint64_t user = (1 + random_below(&random, LIBRARIES)) * SPACING + outer + 1 + i % 24;
        uint64_t part = random_below(&random, KERNEL_MODULES + 1);
        uint64_t kernel = (part ? MODULES + (part - 1) * SPACING : KERNEL) + 16 + i % 97;
        struct pw_fields f = {
            .time = 10 * i + 1, .pid = 7, .tid = 7 + (int32_t)(i % 5), .cpu = i % PW_CPUS};
        pw_put_record(w, PERF_RECORD_SWITCH, NO_WORDS, &f);
        const uint64_t chain[] = {PERF_CONTEXT_KERNEL, kernel, PERF_CONTEXT_USER, user};
        f.time++;
        f.ip = i % 2 ? kernel : user;
        f.misc = i % 2 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
        f.chain = i % 2 ? (struct pw_words){chain, 4} : (struct pw_words){chain + 2, 2};
        pw_put_sample(w, &f);
        pw_out(w, .time = f.time + 1, .pid = 7, .tid = f.tid, .cpu = f.cpu);
    }
    return pw_save(w);
}
