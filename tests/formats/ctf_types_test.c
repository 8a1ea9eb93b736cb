/// Every type of field can be passed over, and broken metadata names its line.
#include "base/strbuf.h"
#include "support/shell.h"
#include "support/tables.h"

#define BYTES(text) text, sizeof(text) - 1

/// Four lines. Events have one byte of id and one of time, which counts milliseconds.
static const char tsdl_start[] =
    "typealias integer { size = 8; } := u8; clock { name = c; freq = 1000; offset_s = 2; };\n"
    "trace { byte_order = le; }; stream { packet.context := struct { u8 cpu_id; };\n"
    "  event.header := struct { u8 id; u8 timestamp; }; }; // A comment.\n"
    "event { name = sched_switch; id = 0; fields := struct { u8 prev_tid, next_tid; }; };\n";

/// Five lines, in which ' stands for ".
static const char json_start[] =
    "\36{'type':'preamble','version':2}\36{'type':'clock-class','id':'c','frequency':1000,"
    "'offset-from-origin':{'seconds':2}}\n"
    "\36{'type':'field-class-alias','name':'u8','field-class':{'type':"
    "'fixed-length-unsigned-integer','length':8,'byte-order':'little-endian','alignment':8}}\n"
    "\36{'type':'data-stream-class','packet-context-field-class':{'type':'structure',"
    "'member-classes':[{'name':'cpu_id','field-class':'u8'}]},\n"
    "'event-record-header-field-class':{'type':'structure','member-classes':["
    "{'name':'a','field-class':{'type':'fixed-length-unsigned-integer','length':8,'alignment':8,"
    "'byte-order':'little-endian','roles':['event-record-class-id']}},"
    "{'name':'b','field-class':{'type':'fixed-length-unsigned-integer','length':8,"
    "'byte-order':'little-endian','roles':['default-clock-timestamp']}}]}}\n"
    "\36{'type':'event-record-class','name':'sched_switch','payload-field-class':{'type':"
    "'structure','member-classes':[{'name':'prev_tid','field-class':'u8'},"
    "{'name':'next_tid','field-class':'u8'}]}}\n";

/// A trace in which an event with id 1 and this payload, at offset 7, lies between two switches.
static const char *write_trace(const char *start, const char *rest, const char *payload,
                               size_t size) {
    AUTO(strbuf_free) struct strbuf text = {0};
    strbuf_printf(&text, "%s%s", start, rest);
    write_quoted("trace/metadata", text.data);
    strbuf_truncate(&text, 0);
    strbuf_add_bytes(&text, BYTES("\0\0\xf0\0\7\1\xff"));
    strbuf_add_bytes(&text, payload, size);
    strbuf_add_bytes(&text, BYTES("\0\x02\7\0"));
    scratch_write("trace/stream", text.data, text.length);
    return scratch_path("trace");
}

static const char *with_fields(const char *fields, const char *payload, size_t size) {
    AUTO(strbuf_free) struct strbuf event = {0};
    strbuf_printf(&event, "event { id = 1; fields := struct { %s }; };", fields);
    return write_trace(tsdl_start, event.data, payload, size);
}

static void assert_skipped(const char *path) {
    assert_rows(open_trace(path, .strict = true), "executions", "start_ns,end_ns",
                "2240000000,2258000000", .absolute_time = true);
}

struct type_case {
    const char *declaration, *payload;
    size_t size;
};

TEST(every_type_of_ctf_1_is_passed_over) {
    static const struct type_case cases[] = {
        {"", BYTES("")},
        {"floating_point { exp_dig = 8; mant_dig = 24; align = 32; } f;", BYTES("pffff")},
        {"integer { size = 128; future = yes; } wide;", BYTES("0123456789abcdef")},
        {"string { encoding = ASCII; } a, b[2];", BYTES("one\0\0three\0")},
        {"u8 n; u8 grid[n][3]; struct { } align(32) _padding;", BYTES("p\2uvwxyzp")},
        {"u8 __n; struct { string s; u8 x[ __n ]; } list[event.fields.__n];", BYTES("\2a\0xx\0yy")},
        {"integer { size = 4; byte_order = be; } a, n; u8 x[n];", BYTES("\x92xx")},
        {"integer { size = 3; } a; integer { size = 64; align = 1; } n; u8 x[n];",
         BYTES("\x17\0\0\0\0\0\0\0\xf8xx")},
        {"enum : integer { size = 8; signed = true; } { _a = -3 ... -1, b, \"_a\" = 5 } t;"
         "variant <t> { string _a; u8 b; } v;",
         BYTES("\xfetext\0")},
        {"typedef u8 pair[2]; enum e : u8 { x, y }; variant v { pair x; struct { enum e u;"
         "variant <u> { u8 x; string y; } w; } y; }; enum e t; variant v <t> it;",
         BYTES("\1\1text\0")},
        {"struct { u8 n; } head; u8 x[head.n]; u8 y[stream.packet.context.cpu_id];", BYTES("\1x")},
        {"integer { size = 64; } n; struct { u8 x[cpu_id]; } nothing[n];",
         BYTES("\xff\xff\xff\xff\xff\xff\xff\x7f")},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_skipped(with_fields(cases[i].declaration, cases[i].payload, cases[i].size));
}

TEST(every_type_of_ctf_2_is_passed_over) {
    static const struct type_case cases[] = {
        {"'fixed-length-floating-point-number','length':32,'byte-order':'big-endian'",
         BYTES("\2wxyz")},
        {"'fixed-length-boolean','length':8,'byte-order':'big-endian'", BYTES("\2x")},
        {"'variable-length-signed-integer'", BYTES("\2\x80\x80\x01")},
        {"'null-terminated-string','encoding':'utf-16le'", BYTES("\2a\0b\0\0\0")},
        {"'dynamic-length-blob','length-field-location':{'path':['n']}", BYTES("\2xx")},
        {"'static-length-array','length':2,'element-field-class':{'type':'structure',"
         "'member-classes':[{'name':'s','field-class':{'type':'dynamic-length-string',"
         "'length-field-location':{'path':[null,'n']}}}]}",
         BYTES("\2xxyy")},
        {"'optional','selector-field-location':{'path':['n']},'field-class':'u8'", BYTES("\0")},
        {"'optional','selector-field-location':{'origin':'event-record-payload','path':['n']},"
         "'selector-field-ranges':[[2,18446744073709551615]],'field-class':'u8'",
         BYTES("\2x")},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(strbuf_free) struct strbuf event = {0};
        strbuf_printf(&event,
                      "\36{'type':'event-record-class','id':1,'payload-field-class':{'type':"
                      "'structure','member-classes':[{'name':'n','field-class':'u8'},"
                      "{'name':'it','field-class':{'type':%s}}]}}",
                      cases[i].declaration);
        assert_skipped(write_trace(json_start, event.data, cases[i].payload, cases[i].size));
    }
}

TEST(broken_metadata_names_the_line) {
    static const char *const cases[][3] = {
        {tsdl_start, "event {\nid = 1\n};", "line 7: expected ';', but found '}'"},
        {tsdl_start, "\nstruct s { u9 x; };", "line 6: the type 'u9' is not declared"},
        {tsdl_start, "event { id = 1;", "line 5: the metadata ends"},
        {tsdl_start, "/* open\n\n", "line 5: a comment is not closed"},
        {tsdl_start, "env { a = 'b; };", "line 5: a string is not closed"},
        {tsdl_start, "\n\nevent { id = 0; };", "line 7: two events have the id 0"},
        {tsdl_start, "event { stream_id = 4; };", "line 5: the stream class 4 is not declared"},
        {tsdl_start, "clock { freq = 0; };", "line 5: a clock has a frequency of 0"},
        {tsdl_start, "struct s { } align(3);", "line 5: an alignment of 3"},
        {tsdl_start, "event { id = 99999999999999999999; };", "line 5: a number does not fit"},
        {"typealias", " integer { size = 8; } := u8;", "no trace block"},
        {json_start, "\36{'type':\n]", "line 7: bad JSON"},
        {json_start, "\36{'type':", "line 6: a fragment of JSON is cut short"},
        {json_start, "\36{'type':'event-record-class','id':'x'}", "line 6: 'id' must be"},
        {json_start, "\36{'type':'trace-class','packet-header-field-class':'u9'}", "line 6: the"},
        {json_start, "\36[]", "line 6: '' is no type of fragment"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct weft_error *error = open_error(write_trace(cases[i][0], cases[i][1], "", 0));
        assert_problem(error, WEFT_ERROR_DAMAGED, cases[i][2]);
        assert_string_equal(weft_error_file(error), scratch_path("trace/metadata"));
    }
}

TEST(text_may_have_windows_line_ends_and_a_byte_order_mark) {
    AUTO(strbuf_free) struct strbuf start = {0};
    strbuf_printf(&start, "\xef\xbb\xbf/* CTF 1.8 */\r\n%s", tsdl_start);
    assert_skipped(write_trace(start.data, "event {\r\nid = 1;\r\n};\r\n", "", 0));
}

TEST(an_attribute_may_be_a_character) {
    const char *path = write_trace(tsdl_start, "event { id = 1; };", "", 0);
    AUTO(strbuf_free) struct strbuf text = {0};
    append_file(&text, scratch_path("trace/metadata"));
    strbuf_add(&text, "env { a = '\\''; b = '\"'; c = \"'\"; };");
    write_text("trace/metadata", text.data);
    assert_skipped(path);
}

TEST(a_field_that_cannot_be_walked_is_damage_where_it_is_met) {
    static const char *const cases[][2] = {
        {"u8 x[absent];", "line 5: the length of 'x' is no earlier integer field"},
        {"enum : u8 { a } t; variant <t> { u8 a; } v;", "offset 0x5: an event has a variant"},
        {"u8 n; u8 x[n];", "offset 0x5: an event runs past the end"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct weft_trace *trace = open_trace(with_fields(cases[i][0], BYTES("\x40")));
        assert_problem(weft_trace_warning(trace, 0), WEFT_ERROR_DAMAGED, cases[i][1]);
        assert_rows(trace, "executions", "tid,span", "7,no-end");
    }
}

static void assert_limit(const char *start, struct strbuf *text, const char *message) {
    assert_problem(open_error(write_trace(start, text->data, "", 0)), WEFT_ERROR_LIMIT, message);
    strbuf_truncate(text, 0);
}

TEST(nesting_and_sizes_have_limits) {
    AUTO(strbuf_free) struct strbuf text = {0};
    for (int i = 0; i < 100000; i++)
        strbuf_add(&text, "struct { ");
    assert_limit(tsdl_start, &text, "nested more than 32 deep");
    strbuf_add(&text, "\36");
    strbuf_repeat(&text, '[', 100000);
    assert_limit(json_start, &text, "nested more than 32 deep");
    for (int i = 0; i < 20; i++)
        strbuf_add(&text, "typealias struct { u8 a, b; } := u8;");
    assert_limit(tsdl_start, &text, "more than 16384 fields");
    strbuf_add(&text, "struct s { u8 x[0xffffffffffffffff][0xffffffff]; };");
    assert_limit(tsdl_start, &text, "larger than 128 GiB");
    strbuf_add(&text, "struct s { } align(8192);");
    assert_limit(tsdl_start, &text, "over 4096 bits");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_of_ctf_1_is_passed_over),
        cmocka_unit_test(every_type_of_ctf_2_is_passed_over),
        cmocka_unit_test(broken_metadata_names_the_line),
        cmocka_unit_test(text_may_have_windows_line_ends_and_a_byte_order_mark),
        cmocka_unit_test(an_attribute_may_be_a_character),
        cmocka_unit_test(a_field_that_cannot_be_walked_is_damage_where_it_is_met),
        cmocka_unit_test(nesting_and_sizes_have_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
