/// Whatever bytes a name has, it stays one name in every format.
#include "support/exports.h"

#include "base/strbuf.h"

static const struct {
    const char *raw, *shown;
    const char *as_thread, *as_frame; ///< In folded, if they differ from that.
} names[] = {
    {" padded", "\\x20padded"},
    {"(1) again", "(1) again"},
    {"0x10", "0x10"},
    {"=cmd|' /C calc'", "=cmd|' /C calc'", "'=cmd|' /C calc'"},
    {"a;b", "a;b", "a:b", "a:b"},
    {"bad\xff\xc3", "bad\\xff\\xc3"},
    {"line 12", "line 12", NULL, "line\\x2012"},
    {"say \"\\\"", "say \"\\\""},
    {"two\nlines\033[2J", "two\\nlines\\x1b[2J"},
    {"żółw", "żółw"},
};

/// A thread for each name, which runs once and has one sample in a function of that name.
static const struct weft_trace *odd_trace(void) {
    struct pw *w = pw_new();
    pw_event(w, "cycles", .flags = PW_SWITCHES);
    pw_string_feature(w, PW_HAS_ARCH, "\"x\n\xff");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        int32_t tid = (int32_t)i + 1;
        uint64_t time = 10 * (i + 1);
        pw_ksymbol(w, names[i].raw, 0x1000 * (i + 1), 0x100, false, .made_up = true);
        pw_comm(w, names[i].raw, .made_up = true, .tid = tid);
        pw_in(w, .time = time, .tid = tid);
        pw_sample(w, .time = time + 1, .tid = tid, .ip = 0x1000 * (i + 1), .period = i + 1,
                  .misc = PERF_RECORD_MISC_KERNEL);
        pw_out(w, .time = time + 2, .tid = tid);
    }
    return open_trace(pw_save(w));
}

TEST(names_of_threads_and_functions_come_back_as_a_terminal_shows_them) {
    const char *const formats[][2] = {{"pprof", "cycles"},
                                      {"callgrind", "cycles"},
                                      {"perfetto", "cycles"},
                                      {"firefox", "weight"}};
    const struct weft_trace *trace = odd_trace();
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        write_export(trace, formats[i][0]);
        const char *functions = decoded("self %s", formats[i][1]);
        assert_string_equal(decoded("threads %s", formats[i][1]), functions);
        for (size_t j = 0; j < COUNT_OF(names); j++) {
            char row[64];
            snprintf(row, sizeof row, "%s,%zu", names[j].shown, j + 1);
            assert_contains(functions, row);
        }
    }
}

TEST(in_folded_no_name_splits_a_frame_starts_a_formula_or_passes_for_a_weight) {
    AUTO(strbuf_free) struct strbuf expected = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        strbuf_printf(&expected, "%s;%s %zu\n",
                      names[i].as_thread ? names[i].as_thread : names[i].shown,
                      names[i].as_frame ? names[i].as_frame : names[i].shown, i + 1);
    write_export(odd_trace(), "folded");
    assert_string_equal(scratch_shell("cat export").out, expected.data);
}

TEST(the_name_of_a_module_cannot_break_a_location_in_firefox) {
    struct pw *w = pw_new();
    pw_event(w, "cycles");
    pw_mmap(w, "/none/a (\"1\")\n", 0x1000, 0x1000, .time = 1, .tid = 7);
    pw_sample(w, .time = 2, .tid = 7, .ip = 0x1010);
    write_export(open_trace(pw_save(w)), "firefox");
    assert_decoded("frames", "[a (\"1\")\\n],a [\"1\"]\\n,User");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_of_threads_and_functions_come_back_as_a_terminal_shows_them),
        cmocka_unit_test(in_folded_no_name_splits_a_frame_starts_a_formula_or_passes_for_a_weight),
        cmocka_unit_test(the_name_of_a_module_cannot_break_a_location_in_firefox),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
