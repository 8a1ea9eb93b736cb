/// Holds all that programs and scripts rely on to the list in interface.txt. Under
/// scripts/record-interface, it adds to that list what is new.
#include "analysis/analysis.h"
#include "cli/options.h"
#include "support/perf_writer_example.h"
#include "support/pt_writer.h"
#include "support/scratch.h"
#include "support/tables.h"
#include "support/topdown_example.h"

#include <json-c/json.h>

#define LISTED "\"$WEFT_SOURCE_DIR/tests/api/interface.txt\""
#define FACTS AUTO(strbuf_free) struct strbuf

enum {
    DEEPEST_JSON = 1000, ///< Each call nests three levels.
};

/// Compares facts, one a line, with those of the list whose first word is one of `kinds`.
static struct shell_result compare(const char *list, const char *kinds, const char *facts) {
    scratch_write("facts", facts, strlen(facts));
    return scratch_shell(
        "export LC_ALL=C; sort -u facts >found; grep -E '^(%s) ' %s | sort >listed\n"
        "comm -13 found listed >gone; comm -23 found listed >new\n"
        "[ ! -s gone ] || { echo 'Removed or changed, which breaks what users rely on:'; cat gone; "
        "}\n"
        "[ ! -s new ] || { echo 'New; record it with scripts/record-interface:'; cat new; }",
        kinds, list);
}

static void assert_listed(const char *kinds, const char *facts) {
    const char *differences = compare(LISTED, kinds, facts).out;
    if (*differences && getenv("WEFT_RECORD_INTERFACE")) {
        // What is gone stays listed: to break a promise takes an edit by hand.
        assert_int_equal(scratch_shell("LC_ALL=C sort -u -o " LISTED " " LISTED " new").status, 0);
        differences = compare(LISTED, kinds, facts).out;
    }
    if (*differences) {
        fputs(differences, stdout);
        fail_msg("the interface differs from tests/api/interface.txt");
    }
}

TEST(the_library_keeps_its_symbols_layouts_and_constants) {
    if (sizeof(void *) != 8 || !have_program("python3"))
        skip_because("this takes python3 and a 64-bit machine");
    struct shell_result result =
        scratch_shell("python3 \"$WEFT_SOURCE_DIR/tests/api/describe_header.py\" "
                      "\"$WEFT_SOURCE_DIR/include/weft/weft.h\" \"$WEFT_BUILD_DIR/libweft.so\"");
    assert_string_equal(result.err, "");
    assert_listed("callback|constant|field|function|size|soname", result.out);
}

static void add_option(struct strbuf *facts, const struct command *command,
                       const struct cli_option *option) {
    const char *takes = option->kind == OPTION_LEVEL ? "[=VALUE]" : option->value ? " VALUE" : "";
    strbuf_printf(facts, "flag %s %s%s\n", command->name, option->name, takes);
    if (option_has_letter(command, option))
        strbuf_printf(facts, "flag %s -%c is %s\n", command->name, option->letter, option->name);
    for (const char *word = option->words; word && *word; word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");
        strbuf_printf(facts, "value %s %.*s for %s\n", option->name, length, word, command->name);
        word += length;
    }
    for (size_t i = 0; option->name_at && option->name_at(i); i++)
        strbuf_printf(facts, "value %s %s\n", option->name, option->name_at(i));
}

TEST(the_commands_keep_their_flags_and_formats) {
    FACTS facts = {0};
    for (const struct command *const *command = commands; *command; command++) {
        strbuf_printf(&facts, "command %s %s\n", (*command)->name, (*command)->operands);
        for (const struct option_group *const *group = (*command)->groups; *group; group++) {
            for (const struct cli_option *option = (*group)->options; option->name; option++)
                add_option(&facts, *command, option);
        }
    }
    for (size_t i = 0; weft_export_format_name(i); i++)
        strbuf_printf(&facts, "export %s\n", weft_export_format_name(i));
    assert_listed("command|export|flag|value", strbuf_text(&facts));
}

static void add_columns(struct strbuf *facts, const char *name, const struct weft_table *table) {
    static const char *const types[] = {
        [WEFT_NULL] = "null",       [WEFT_INT] = "int",   [WEFT_UINT] = "uint",
        [WEFT_ADDRESS] = "address", [WEFT_REAL] = "real", [WEFT_TEXT] = "text",
        [WEFT_BOOL] = "bool"};
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column *column = &table->columns.items[i];
        strbuf_printf(facts, "column %s.%s %s\n", name, column->name, types[column->type]);
    }
}

/// Events and the keys of --by bring further columns. A table refuses those that it cannot serve.
static void add_columns_of(struct strbuf *facts, const char *name, const struct weft_trace *trace) {
    static const char *const keys[] = {NULL, "process", "cpu", "function", "line", "execution"};
    for (size_t i = 0; i < 2 * COUNT_OF(keys); i++) {
        struct weft_table_options options = {.size = sizeof options, .by = keys[i / 2]};
        options.function = "parse";
        options.instructions = i % 2;
        options.interval = i % 2 ? "1us" : NULL;
        AUTO(table_cleanup) struct weft_table *table = NULL;
        error_destroy(weft_table_open(trace, name, &options, &table));
        if (table)
            add_columns(facts, name, table);
    }
}

static void add_common_columns(struct strbuf *facts, const char *name) {
    AUTO(table_cleanup) struct weft_table *table = NULL;
    assert_ok(analysis_describe(name, &table));
    add_columns(facts, name, table);
}

TEST(the_tables_keep_their_columns) {
    const struct weft_trace *counted = open_trace(pw_example());
    const struct weft_trace *with_slots = open_trace(topdown_example(true));
    FACTS facts = {0};
    add_common_columns(&facts, "diff");
    for (size_t i = 0; weft_table_name(i); i++) {
        add_common_columns(&facts, weft_table_name(i));
        add_columns_of(&facts, weft_table_name(i), counted);
        add_columns_of(&facts, weft_table_name(i), with_slots);
    }
    assert_listed("column", strbuf_text(&facts));
}

/// `path` leads to the value, as jq would write it.
static void add_keys(struct strbuf *facts, struct strbuf *path, json_object *value) {
    size_t length = path->length;
    if (json_object_is_type(value, json_type_array)) {
        strbuf_add(path, "[]");
        for (size_t i = 0; i < json_object_array_length(value); i++)
            add_keys(facts, path, json_object_array_get_idx(value, i));
    } else if (json_object_is_type(value, json_type_object)) {
        json_object_object_foreach(value, key, member) {
            strbuf_truncate(path, length);
            strbuf_printf(path, ".%s", key);
            strbuf_printf(facts, "%s\n", path->data);
            if (strcmp(key, "nestedCall") != 0) // It has the keys of an outermost call.
                add_keys(facts, path, member);
        }
    }
    strbuf_truncate(path, length);
}

static void add_keys_of(struct strbuf *facts, const char *kind, const char *command,
                        const char *rest) {
    struct shell_result result = scratch_shell("\"$WEFT_BUILD_DIR/weft\" %s %s %s", command, rest,
                                               strstr(command, "json") ? "" : "--format json");
    json_tokener *tokener = json_tokener_new_ex(DEEPEST_JSON);
    json_object *value = json_tokener_parse_ex(tokener, result.out, -1);
    json_tokener_free(tokener);
    if (!value)
        fail_msg("weft %s gave no JSON: %s", command, result.err);
    AUTO(strbuf_free) struct strbuf path = {0};
    strbuf_printf(&path, "%s %s ", kind, command);
    add_keys(facts, &path, value);
    json_object_put(value);
}

/// The keys of any other table are its columns, as `threads` shows.
TEST(json_keeps_its_keys) {
    struct pw *lossy = pw_new();
    pw_event(lossy, "cycles");
    pw_sample(lossy, .time = 10, .tid = 7, .ip = 0x1000);
    pw_record(lossy, PERF_RECORD_LOST, WORDS(pw_id(0, 0), 5), .time = 20, .tid = 7);

    FACTS facts = {0};
    add_keys_of(&facts, "json", "info", pw_example());
    add_keys_of(&facts, "json", "info", pw_save(lossy));
    add_keys_of(&facts, "json", "summary", pw_example());
    add_keys_of(&facts, "json", "threads", pw_example());
    add_keys_of(&facts, "json", "query --schema", "");
    add_keys_of(&facts, "json", "events", "task-clock");
    assert_listed("json", strbuf_text(&facts));
}

TEST(the_json_of_intel_pt_keeps_its_keys) {
#ifndef WEFT_HAVE_ZYDIS
    skip_because("this build has no Zydis");
#endif
    struct ptw *w = ptw_new(.per_cpu = true, .psb_at_switch = true);
    ptw_thread(w, 10, 11, ptw_example(64));
    ptw_execute(w, 11, 0, 500);
    ptw_execute(w, 11, 1, PTW_ALL);
    ptw_thread(w, 10, 12, ptw_example(64));
    ptw_overflow(w, 12, 300, 20);
    ptw_execute(w, 12, 0, PTW_ALL);
    const char *bundle = ptw_save_bundle(w);

    FACTS facts = {0};
    add_keys_of(&facts, "pt-json", "info", bundle);
    add_keys_of(&facts, "pt-json", "instructions --info --tid 11", bundle);
    add_keys_of(&facts, "pt-json", "instructions --json -a -e -k -t --tsc", bundle);
    add_keys_of(&facts, "pt-json", "calls --json", bundle);
    assert_listed("pt-json", strbuf_text(&facts));
}

TEST(a_change_and_an_addition_are_told_apart) {
    static const char list[] = "column t.a int\ncolumn t.b int\nflag t --other\n";
    scratch_write("list", list, strlen(list));
    assert_string_equal(compare("list", "column", "column t.b int\ncolumn t.a int\n").out, "");
    assert_string_equal(compare("list", "column", "column t.a int\ncolumn t.b real\n").out,
                        "Removed or changed, which breaks what users rely on:\ncolumn t.b int\n"
                        "New; record it with scripts/record-interface:\ncolumn t.b real\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_library_keeps_its_symbols_layouts_and_constants),
        cmocka_unit_test(the_commands_keep_their_flags_and_formats),
        cmocka_unit_test(the_tables_keep_their_columns),
        cmocka_unit_test(json_keeps_its_keys),
        cmocka_unit_test(the_json_of_intel_pt_keeps_its_keys),
        cmocka_unit_test(a_change_and_an_addition_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
