/// Each command, from the shell to its output.
#include "support/perf_writer_example.h"
#include "support/scratch.h"
#include "support/test.h"

/// Runs the program in a folder whose perf.data is the example.
static struct shell_result weft(const char *arguments) {
    return scratch_shell("cp '%s' perf.data && \"$WEFT_BUILD_DIR/weft\" %s", pw_example(),
                         arguments);
}

static const char *output(const char *arguments) {
    struct shell_result result = weft(arguments);
    if (result.status != 0)
        fail_msg("'weft %s' failed with %d: %s", arguments, result.status, result.err);
    return result.out;
}

TEST(each_table_command_takes_the_shared_flags) {
    const char *const cases[][2] = {
        {"threads --by process --columns pid,on_cpu_ns", "pid,on_cpu_ns\n10,900\n20,200\n"},
        {"executions --comm 'a*' --sort cache_misses:asc --limit 1 --columns start_ns,cpu",
         "start_ns,cpu\n1200,1\n"},
        {"samples --source page-faults --absolute-time --columns time_ns,function",
         "time_ns,function\n5000650,hash\n"},
        {"samples --time 90ns..110ns --columns stack", "stack\n\"main;parse\"\n"},
        {"samples --limit 1 --columns 'fun*,st?ck'", "function,stack\nparse,\"main;parse\"\n"},
        {"waits --by comm --by state --columns comm,count,total_ns",
         "comm,count,total_ns\napp,1,900\n"},
        {"samples --where \"function == 'hash'\" --tid 10 --columns weight", "weight\n200\n"},
        {"report --during 'cache_misses > 100' --columns function,cycles_total",
         "function,cycles_total\nwalk,700\nhash,300\nmain,700\n"},
        {"report --self --idle --cpu 2 --metric half=cycles_self/2 --columns function,half",
         "function,half\nrest,500.0\n"},
        {"tree --inverted --depth 1 --pid 20 --jobs 1 --columns function", "function\nmain\n"},
        {"callers perf.data parse --columns relation,function",
         "relation,function\ncaller,main\nfunction,parse\ncallee,hash\n"},
        {"threads - --tid 20 --columns comm <perf.data", "comm\nother\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char arguments[256];
        snprintf(arguments, sizeof arguments, "%s --format csv", cases[i][0]);
        assert_string_equal(output(arguments), cases[i][1]);
    }
}

TEST(a_trace_alone_is_summarised_on_one_screen) {
    const char *summary = output("perf.data");
    assert_string_equal(summary, output("summary perf.data"));
    assert_contains(summary, "worker-1");
    assert_contains(summary, "hash");
    assert_contains(summary, "weft report");
    assert_in_range(strtoul(output("summary | wc -l"), NULL, 10), 5, 50);
}

TEST(summary_and_info_take_the_shared_flags) {
    assert_contains(output("summary --sort on_cpu_ns:asc --limit 1 --columns comm --format jsonl"),
                    "\"threads\":[{\"comm\":\"other\"}]");
    assert_contains(output("info --tid 11 --columns name,total --format jsonl"),
                    "{\"name\":\"cache_misses\",\"total\":500}");
    assert_contains(output("summary --sort on_cpu 2>&1 || true"), "did you mean 'on_cpu_ns'");
}

TEST(info_has_the_keys_that_scripts_rely_on) {
    const char *json = output("info --format json | tr -d ' \\n'");
    assert_contains(json, "\"format\":\"perf\"");
    assert_contains(json, "testhost");
    assert_contains(json, "\"name\":\"cycles:ppp\",\"event\":\"cycles\",\"samples\":7,"
                          "\"weight\":2075,\"stacks\":7");
    assert_contains(json, "\"name\":\"cache_misses\",\"raw_name\":\"cache-misses\"");
    assert_contains(json, "\"losses\":[]");
}

TEST(damage_is_a_warning_or_under_strict_status_three) {
    output("info && head -c 2000 perf.data >cut.data");
    struct shell_result result = weft("samples cut.data --limit 1 --columns weight --format jsonl");
    assert_int_equal(result.status, 0);
    assert_contains(result.out, "100}");
    assert_contains(result.err, "cut.data: offset 0x");
    assert_string_equal(weft("samples cut.data --quiet").err, "");

    result = weft("samples cut.data --strict");
    assert_int_equal(result.status, 3);
    assert_string_equal(result.out, "");
}

TEST(statuses_tell_failure_from_wrong_usage_and_from_an_empty_result) {
    const struct {
        const char *arguments;
        int status;
        const char *message;
    } cases[] = {
        {"info \"$WEFT_BUILD_DIR/weft\"", 1, "ELF"},
        {"threads --sort on_cpu_sn", 2, "did you mean 'on_cpu_ns'"},
        {"report --source instrucions", 2, "did you mean 'instructions'"},
        {"threads --comm zebra", 0, "worker-1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct shell_result result = weft(cases[i].arguments);
        assert_contains(result.err, cases[i].message);
        assert_int_equal(result.status, cases[i].status);
    }
}

TEST(a_name_from_the_trace_cannot_steer_the_terminal) {
    struct pw *w = pw_new();
    pw_event(w, "\033[2Jevent");
    pw_string_feature(w, PW_HAS_HOST, "\033[2Jhost");
    pw_comm(w, "\033[2Jname", .time = 1, .tid = 7);
    pw_mmap(w, "/none/\033[2Jfile", 0, 0x1000, .time = 1, .tid = 7);
    pw_sample(w, .time = 2, .tid = 7, .ip = 0x10);
    const char *path = pw_save(w);
    const char *commands[] = {"summary", "info", "threads", "samples", "report", "tree"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const char *text =
            scratch_shell("\"$WEFT_BUILD_DIR/weft\" %s '%s' 2>&1", commands[i], path).out;
        assert_contains(text, "[2J");
        assert_null(strchr(text, '\033'));
    }
}

TEST(info_shows_build_ids_in_text) {
    struct pw *w = pw_new();
    pw_event(w, "cycles");
    pw_mmap(w, "/absent", 0x1000, 0x1000, .tid = 7, .build_id = BYTES("\x12\x34\x56\x78"));
    pw_sample(w, .time = 1, .tid = 7, .ip = 0x1000);
    assert_contains(scratch_shell("\"$WEFT_BUILD_DIR/weft\" info '%s'", pw_save(w)).out,
                    "/absent  12345678");
}

TEST(migrations_show_each_row_in_its_own_unit) {
    assert_contains(output("threads --migrations --tid 10 --columns counter,migrated"), " 200ns\n");
}

TEST(text_does_not_count_samples_at_switches_as_a_threads_profile) {
    const char *text = output("threads");
    assert_contains(text, " cycles_samples ");
    assert_null(strstr(text, " samples "));
    assert_contains(output("threads --source cycles"), " samples ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_table_command_takes_the_shared_flags),
        cmocka_unit_test(a_trace_alone_is_summarised_on_one_screen),
        cmocka_unit_test(summary_and_info_take_the_shared_flags),
        cmocka_unit_test(info_has_the_keys_that_scripts_rely_on),
        cmocka_unit_test(damage_is_a_warning_or_under_strict_status_three),
        cmocka_unit_test(statuses_tell_failure_from_wrong_usage_and_from_an_empty_result),
        cmocka_unit_test(a_name_from_the_trace_cannot_steer_the_terminal),
        cmocka_unit_test(info_shows_build_ids_in_text),
        cmocka_unit_test(migrations_show_each_row_in_its_own_unit),
        cmocka_unit_test(text_does_not_count_samples_at_switches_as_a_threads_profile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
