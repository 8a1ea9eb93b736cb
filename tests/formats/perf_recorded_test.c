/// Real recordings of real programs, checked against `perf script`.
#include "support/shell.h"
#include "support/tables.h"

static const char program[] =
    "#include <pthread.h>\n"
    "#define KEEP __attribute__((noinline))\n"
    "static volatile long sink;\n"
    "KEEP static void spin_short(void) { for (long i = 0; i < 300000; i++) sink += i; }\n"
    "KEEP void spin_long(void) { for (long i = 0; i < 900000; i++) sink ^= i; }\n"
    "KEEP static void *work(void *unused) {\n"
    "    for (int i = 0; i < 60; i++) spin_short(), spin_long();\n"
    "    return unused;\n"
    "}\n"
    "int main(void) {\n"
    "    pthread_t thread;\n"
    "    pthread_create(&thread, 0, work, 0);\n"
    "    work(0);\n"
    "    return pthread_join(thread, 0);\n"
    "}\n";

/// Turns the samples in the program itself into rows like those of rows_of(), ordered by time.
#define SCRIPT_ROWS                                                                                \
    "perf script -i run.data -G --ns -F tid,time,period,ip,sym,dso | grep '/spinner)$' | "         \
    "sed 's/\\.\\([0-9]\\{9\\}\\):/\\1/' | sort -k2,2n -k1,1n | "                                  \
    "awk '{ sub(/^0+/, \"\", $2); "                                                                \
    "printf \"%%s%%s,%%s,%%s,0x%%s,%%s\", (NR > 1 ? \" | \" : \"\"), $1, $2, $3, $4, $5 }'"

static void assert_agrees_with_perf(const char *compiler, const char *flags, const char *record) {
    need_programs(compiler);
    write_text("spinner.c", program);
    run("%s %s -pthread -o spinner spinner.c", compiler, flags);
    if (scratch_shell("perf record -N -e cpu-clock:u -c 500000 %s -o run.data ./spinner", record)
            .status != 0)
        skip_because("perf is not installed, or may not record here");

    const char *expected = scratch_shell(SCRIPT_ROWS).out;
    assert_contains(expected, ",spin_short");
    assert_contains(expected, ",spin_long");
    const struct weft_trace *trace = open_trace(scratch_path("run.data"), .strict = true);
    assert_rows(trace, "samples", "tid,time_ns,weight,address,function", expected,
                .where = "module == 'spinner'", .sort = "time_ns:asc,tid:asc",
                .absolute_time = true);
    assert_rows(trace, "threads", "comm", "spinner | spinner");
}

TEST(functions_agree_with_perf_on_a_program_built_by_gcc) {
    assert_agrees_with_perf("gcc", "-O2 -g", "--switch-events");
    assert_agrees_with_perf("gcc", "-O0 -no-pie", "-g");
    assert_contains(rows_of(open_trace(scratch_path("run.data")), "samples", "stack"),
                    "main;work;spin_long");
}

TEST(functions_agree_with_perf_on_a_program_built_by_clang) {
    assert_agrees_with_perf("clang", "-O2 -g", "--switch-events");
    assert_agrees_with_perf("clang", "-O0 -no-pie", "-g");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_agree_with_perf_on_a_program_built_by_gcc),
        cmocka_unit_test(functions_agree_with_perf_on_a_program_built_by_clang),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
