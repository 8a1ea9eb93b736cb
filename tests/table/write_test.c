#include "base/strbuf.h"
#include "support/scratch.h"
#include "table/escape.h"
#include "table/grid.h"

#include <locale.h>

static const struct column every_type[] = {
    {"i", WEFT_INT},
    {"u", WEFT_UINT, UNIT_NS, .flags = COLUMN_DETAIL},
    {"a", WEFT_ADDRESS},
    {"r", WEFT_REAL},
    {"t", WEFT_TEXT},
    {"b", WEFT_BOOL},
    {0},
};

static struct weft_table *extremes(void) {
    return grid(every_type, "-9223372036854775808|18446744073709551615|0xff00|0.25|x|true\nnull");
}

#define FIRST_OBJECT                                                                               \
    "{\"i\":-9223372036854775808,\"u\":18446744073709551615,\"a\":\"0xff00\",\"r\":0.25,\"t\":"    \
    "\"x\",\"b\":true}"
#define NULL_OBJECT "{\"i\":null,\"u\":null,\"a\":null,\"r\":null,\"t\":null,\"b\":null}"

TEST(programs_get_exact_values_and_every_row) {
    assert_string_equal(grid_write(extremes(), STYLE(OUTPUT_CSV)),
                        "i,u,a,r,t,b\n"
                        "-9223372036854775808,18446744073709551615,0xff00,0.25,x,true\n"
                        ",,,,,\n");
    assert_string_equal(grid_write(extremes(), STYLE(OUTPUT_JSONL)),
                        FIRST_OBJECT "\n" NULL_OBJECT "\n");
    assert_string_equal(grid_write(extremes(), STYLE(OUTPUT_JSON)),
                        "[\n  " FIRST_OBJECT ",\n  " NULL_OBJECT "\n]\n");
}

TEST(an_empty_table_is_still_well_formed) {
    struct weft_table *table = grid(every_type, "");
    assert_string_equal(grid_write(table, STYLE(OUTPUT_CSV)), "i,u,a,r,t,b\n");
    assert_string_equal(grid_write(table, STYLE(OUTPUT_JSON)), "[]\n");
    assert_string_equal(grid_write(table, STYLE(OUTPUT_JSONL)), "");
    assert_string_equal(grid_write(table, STYLE(OUTPUT_TEXT)), "No rows.\n");
}

static void assert_escaped(void (*escape)(struct strbuf *, const char *), const char *text,
                           const char *expected) {
    AUTO(strbuf_free) struct strbuf out = {0};
    escape(&out, text);
    assert_string_equal(strbuf_text(&out), expected);
}

TEST(csv_quotes_text_and_disarms_formulas) {
    assert_escaped(escape_csv, "f(a, \"b\")", "\"f(a, \"\"b\"\")\"");
    assert_escaped(escape_csv, "a\nb", "\"a\nb\"");
    assert_escaped(escape_csv, "", "\"\"");
    assert_escaped(escape_csv, "=1+1", "'=1+1");
    assert_escaped(escape_csv, " @x", "' @x");
    assert_escaped(escape_csv, "-bash", "'-bash");
    assert_escaped(escape_csv, "\t+1", "\"'\t+1\"");
    assert_escaped(escape_csv, "a;=1", "\"a;=1\"");
    assert_escaped(escape_csv, "\033[2J\xff", "\\x1b[2J\\xff");
}

TEST(json_is_valid_whatever_the_bytes) {
    assert_escaped(escape_json, "a\"\\\n\001é日😀", "\"a\\\"\\\\\\n\\u0001é日😀\"");
    assert_escaped(escape_json, "\xc0\xaf", "\"\\ufffd\\ufffd\"");
    assert_escaped(escape_json, "\xed\xa0\x80", "\"\\ufffd\\ufffd\\ufffd\"");
    assert_escaped(escape_json, "cut\xe6\x97", "\"cut\\ufffd\\ufffd\"");
}

TEST(text_cannot_steer_a_terminal) {
    assert_escaped(escape_text, "\033]0;x\a\r\x7f", "\\x1b]0;x\\x07\\r\\x7f");
    const char override[] = {'\xe2', '\x80', '\xae', '\xc2', '\x9b', '\x9b', '\0'};
    assert_escaped(escape_text, override, "\\u202e\\u009b\\x9b");
}

static void fill(struct document *document) {
    static const struct column facts[] = {
        {"format", WEFT_TEXT}, {"host", WEFT_TEXT}, {"length_ns", WEFT_UINT, UNIT_NS}, {0}};
    static const struct column rows[] = {{"name", WEFT_TEXT}, {"n", WEFT_UINT}, {0}};
    struct weft_table *sources = grid(rows, "a|1\nb|2\nc|3");
    assert_ok(table_apply(sources, &SHAPE(.limit = 1)));
    assert_ok(document_add_table(document, SECTION_FIELDS, "trace", "Trace",
                                 grid(facts, "perf|null|1500")));
    assert_ok(document_add_table(document, SECTION_ROWS, "sources", "Sources", sources));
    assert_ok(document_add_table(document, SECTION_ROWS, "losses", "Losses", grid(rows, "")));
    assert_ok(document_add_lines(document, "notes", "Notes"));
    assert_ok(document_printf(document, "%d samples have no name at all", 3));
}

/// The tables belong to grid().
static void release(struct document *document) {
    for (size_t i = 0; i < document->sections.count; i++)
        document->sections.items[i].table = NULL;
    document_free(document);
}

TEST(a_document_comes_out_in_every_format) {
    AUTO(release) struct document document = {0};
    fill(&document);
    assert_string_equal(grid_write_document(&document, STYLE(OUTPUT_JSONL)),
                        "{\"format\":\"perf\",\"host\":null,\"length_ns\":1500,"
                        "\"sources\":[{\"name\":\"a\",\"n\":1}],\"losses\":[],"
                        "\"notes\":[\"3 samples have no name at all\"]}\n");
    assert_contains(grid_write_document(&document, STYLE(OUTPUT_JSON)),
                    "  \"sources\": [\n    {\"name\":\"a\",\"n\":1}\n  ],\n  \"losses\": [],\n");
    assert_string_equal(grid_write_document(&document, STYLE(OUTPUT_CSV)),
                        "section,row,key,value\n"
                        "trace,0,format,perf\ntrace,0,host,\ntrace,0,length_ns,1500\n"
                        "sources,0,name,a\nsources,0,n,1\n"
                        "notes,0,text,3 samples have no name at all\n");
    assert_string_equal(grid_write_document(&document, STYLE(OUTPUT_TEXT, .width = 24)),
                        "Trace\n"
                        "  format     perf\n"
                        "  length_ns  1.50us\n"
                        "\n"
                        "Sources (1 of 3)\n"
                        "  name  n\n"
                        "  a     1\n"
                        "\n"
                        "Notes\n"
                        "  3 samples have no name\n"
                        "    at all\n");
}

TEST(a_full_disk_is_reported) {
    for (size_t i = 0; output_format_name(i); i++) {
        FILE *full = fopen("/dev/full", "w");
        if (!full)
            skip_because("there is no /dev/full");
        AUTO(error_cleanup)
        struct weft_error *err = table_write(extremes(), &STYLE((enum output_format)i), full);
        fclose(full);
        assert_contains(err ? err->message : NULL, "No space left");
    }
}

TEST(a_getter_that_ran_out_of_memory_fails_the_write) {
    struct weft_table *table = extremes();
    table->out_of_memory = true;
    assert_ptr_equal(table_write(table, &STYLE(OUTPUT_CSV), stdout), error_no_memory());
}

TEST(numbers_ignore_a_locale_with_a_decimal_comma) {
    const char *source =
        "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \"\"\ngrouping -1\nEND LC_NUMERIC\n";
    scratch_write("comma.def", source, strlen(source));
    scratch_shell("localedef -c -i ./comma.def ./comma");
    setenv("LOCPATH", scratch_path("."), 1);
    struct weft_table *table = grid(every_type, "1|1500|0|1.5e20");
    bool have_locale = setlocale(LC_NUMERIC, "comma");
    unsetenv("LOCPATH");
    if (!have_locale)
        skip_because("localedef cannot make a locale here");
    const char *csv = grid_apply(table, SHAPE(METRICS("m=0.5"), .columns = "u,r,m"));
    const char *text = grid_write(table, STYLE(OUTPUT_TEXT));
    setlocale(LC_NUMERIC, "C");
    assert_string_equal(csv, "1500,1.5e+20,0.5");
    assert_contains(text, "1.50us");
}

TEST(a_word_for_the_shell_is_quoted_only_if_it_must_be) {
    assert_escaped(escape_shell, "run-1/perf.data", "run-1/perf.data");
    assert_escaped(escape_shell, "it's $here", "'it'\\''s $here'");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(programs_get_exact_values_and_every_row),
        cmocka_unit_test(an_empty_table_is_still_well_formed),
        cmocka_unit_test(csv_quotes_text_and_disarms_formulas),
        cmocka_unit_test(json_is_valid_whatever_the_bytes),
        cmocka_unit_test(text_cannot_steer_a_terminal),
        cmocka_unit_test(a_document_comes_out_in_every_format),
        cmocka_unit_test(a_full_disk_is_reported),
        cmocka_unit_test(a_getter_that_ran_out_of_memory_fails_the_write),
        cmocka_unit_test(numbers_ignore_a_locale_with_a_decimal_comma),
        cmocka_unit_test(a_word_for_the_shell_is_quoted_only_if_it_must_be),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
