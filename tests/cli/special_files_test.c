/// A trace may name any path. Opening a FIFO would wait for ever, and /dev/zero never ends.
#include "support/capped.h"
#include "support/ctf_writer.h"
#include "support/etl_example.h"
#include "support/perf_writer.h"
#include "support/pmclog_writer.h"
#include "symbols/lookup.h"

enum {
    BASE = 0x400000,
};

/// With each of `names` in the scratch folder a FIFO, and then a device, the command succeeds and
/// has `output` among its results or warnings.
static void assert_passed_over(const char *names, const char *arguments, const char *output) {
    static const char *const makers[] = {"mkfifo", "ln -s /dev/zero"};
    for (size_t i = 0; i < COUNT_OF(makers); i++) {
        run("for name in %s; do mkdir -p $(dirname $name); rm -f $name; %s $name; done", names,
            makers[i]);
        struct shell_result result = run_capped(400, arguments);
        if (result.status)
            fail_msg("%s: status %d: %s", arguments, result.status, result.err);
        if (!strstr(result.err, output))
            assert_contains(result.out, output);
    }
    run("rm %s", names);
}

/// Saves as "perf.data" a trace with a sample at an offset in a file of the scratch folder.
static void sample_in(const char *name, uint64_t offset, struct pw_bytes id) {
    struct pw *w = pw_new();
    pw_event(w, "cycles", .sample_type = PW_CHAINS | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
             .user_regs = 0x1c0, .user_stack = 16);
    pw_mmap(w, *name == '/' ? name : scratch_path("%s", name), BASE, 1 << 20, .tid = 7,
            .build_id = id);
    pw_sample(w, .time = 1, .tid = 7, .ip = BASE + offset, .regs = WORDS(0, 0, BASE + offset),
              .stack = BYTES("12345678"));
    run("mv '%s' perf.data", pw_save(w));
}

TEST(a_module_and_its_places_in_a_store) {
    sample_in("lib.so", 0, BYTES("\x12\x34\x56\x78"));
    assert_passed_over("lib.so .build-id/12/345678 .build-id/12/345678.debug", "report --symbols .",
                       "lib.so");
    sample_in("/dev/zero", 0, BYTES(""));
    assert_passed_over("zero", "report --symbols .", "zero");
}

/// Builds "app" from "app.c", and saves a trace with a sample in its main().
static void sample_in_program(const char *commands) {
    need_programs("gcc objcopy readelf llvm-nm");
    write_text("app.c", "static inline int twice(int x) { return 2 * x; }\n"
                        "int main(int count, char **words) { return twice(count); }\n");
    run("%s", commands);
    struct build_id id = id_of("app");
    sample_in("app", offset_of("app", "main"), (struct pw_bytes){id.bytes, id.size});
}

TEST(a_debug_link) {
    sample_in_program(
        "gcc -g -O1 -Wl,--build-id app.c -o app; objcopy --only-keep-debug app app.debug;"
        "objcopy --strip-debug --add-gnu-debuglink=app.debug app");
    assert_passed_over("app.debug .debug/app.debug", "report --by function,line", "main");
}

TEST(split_and_shared_debug_information) {
    sample_in_program("gcc -g -gsplit-dwarf -O1 -c app.c; gcc -Wl,--build-id app.o -o app");
    assert_passed_over("app.dwo app.dwp", "report --by function,line", "app.dwo is absent");

    sample_in_program("gcc -g -O1 -Wl,--build-id app.c -o app; printf '%s\\0ID' $PWD/shared >link;"
                      "objcopy --add-section .gnu_debugaltlink=link app");
    assert_passed_over("shared", "report --by function,line", "shared, which is absent");
}

TEST(a_source_file) {
    sample_in_program("gcc -g -O1 -Wl,--build-id app.c -o app");
    assert_passed_over("app.c", "annotate main", "app.c");
}

TEST(the_files_of_a_jit_compiler) {
    struct pw *w = pw_new();
    pw_event(w, "cycles");
    pw_mmap(w, scratch_path("jit-7.dump"), 0x1000, 0x1000, .tid = 7);
    pw_mmap(w, "//anon", BASE, 0x1000, .tid = 7);
    pw_sample(w, .time = 1, .tid = 7, .ip = BASE);
    run("mv '%s' perf.data", pw_save(w));
    assert_passed_over("jit-7.dump perf-7.map", "report", "[anon]");
}

TEST(members_of_a_folder) {
    struct pw *w = pw_new();
    pw_event(w, "cycles");
    pw_next_file(w);
    pw_sample(w, .time = 1, .tid = 77, .ip = 0xffffffff81000000, .misc = PERF_RECORD_MISC_KERNEL);
    run("mv '%s' folder", pw_save(w));
    assert_passed_over("folder/data.1 folder/kcore_dir/kallsyms",
                       "report --by thread,function folder", "77");

    struct ctf_writer *ctf = cw_create("session", 0);
    cw_switch(ctf, 100, 0, 77, "");
    cw_finish(ctf);
    assert_passed_over("session/channel0_1 session/ust/metadata", "threads session", "77");
}

TEST(a_windows_image_and_its_pdb) {
    WRITER w = {0};
    etl_classic(&w, ETL_IMAGE_GUID, 36, "puqqus", APP, PID, (uint64_t)1, (uint64_t)2, 1, "app.pdb");
    etl_example(&w);
    etl_sample(etl_at(&w, 10, 0), 0, MAIN, APP);
    etl_save(&w, "t.etl");
    assert_passed_over("app.exe app.pdb", "report --symbols . t.etl", "app.exe");
}

TEST(the_files_of_a_freebsd_log) {
    struct lw w = {'D'};
    lw_start(&w);
    uint32_t pmc = lw_sampler(&w, 1, 0, LW_CYCLES, 0);
    lw_map_in(&w, LW_KERNEL, 0xffffffff80200000, "kernel");
    lw_exec(&w, 7, "/bin/demo", 0x800000000, BASE);
    lw_sample(&w, (struct lw_sample){pmc, 7, 100001, 0, false, LW_CHAIN(BASE)});
    lw_save(&w);
    const char *names = "root/bin/demo root/boot/kernel/kernel";
    assert_passed_over(names, "report --sysroot root log", "demo");
    assert_passed_over(names, "pmcstat -R log -r root -G -", "demo");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_module_and_its_places_in_a_store),
        cmocka_unit_test(a_debug_link),
        cmocka_unit_test(split_and_shared_debug_information),
        cmocka_unit_test(a_source_file),
        cmocka_unit_test(the_files_of_a_jit_compiler),
        cmocka_unit_test(members_of_a_folder),
        cmocka_unit_test(a_windows_image_and_its_pdb),
        cmocka_unit_test(the_files_of_a_freebsd_log),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
