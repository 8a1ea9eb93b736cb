#include "support/exports.h"

#include "base/strbuf.h"
#include "model/trace.h"

static const char *latest_format;
static char messages[1024];

static void keep_warning(void *context, const struct weft_error *warning) {
    (void)context;
    size_t length = strlen(messages);
    snprintf(messages + length, sizeof messages - length, "%s\n", weft_error_message(warning));
}

const char *write_export_with(const struct weft_trace *trace, const char *format,
                              const struct weft_export_options *options) {
    struct weft_export_options watched = *options;
    watched.warn = keep_warning;
    messages[0] = '\0';
    latest_format = format;
    assert_ok(weft_export(trace, format, scratch_path("export"), &watched));
    return messages;
}

const char *decoded(const char *topic, ...) {
    AUTO(strbuf_free) struct strbuf text = {0};
    va_list args;
    va_start(args, topic);
    strbuf_vprintf(&text, topic, args);
    va_end(args);
    struct shell_result result =
        scratch_shell("PYTHONPATH=\"$WEFT_SOURCE_DIR/tests\" \"${PYTHON:-python3}\" -B -m decoders "
                      "%s export '%s'",
                      latest_format, text.data);
    assert_string_equal(result.err, "");
    assert_int_equal(result.status, 0);
    return result.out;
}

static void inline_mix(struct code *code, struct frame *frame) {
    uint32_t mix = (uint32_t)code->functions.count - 1;
    code->functions.items[mix].module = frame->module;
    assert_true(vec_push(&code->places, (struct place){mix, frame->place, "mix.h", 7}));
    frame->place = (uint32_t)code->places.count - 1;
}

const struct weft_trace *example_with_lines(void) {
    static const char *const files[] = {"main.c", "parse.c", "walk.c", "hash.c"};
    struct weft_trace *trace = (struct weft_trace *)open_trace(pw_example());
    struct code *code = &trace->code;
    assert_true(vec_push(&code->functions, (struct function){"mix", "mix.h", NO_ID}));
    for (size_t id = 0; id < code->frames.count; id++) {
        struct place *place = &code->places.items[code->frames.items[id].place];
        struct function *function = &code->functions.items[place->function];
        size_t file = 0;
        while (file < COUNT_OF(files) &&
               !(function->name && starts_with(files[file], function->name)))
            file++;
        if (file == COUNT_OF(files))
            continue;
        place->file = function->file = files[file];
        place->line = 10 * (uint32_t)(file + 1);
        if (strcmp(function->name, "hash") == 0)
            inline_mix(code, &code->frames.items[id]);
    }
    return trace;
}
