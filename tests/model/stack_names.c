#include "model/stack_names.h"

#include "base/strbuf.h"
#include "support/scratch.h"
#include "support/tables.h"

#include <sys/utsname.h>

static struct arena texts;

static void free_texts(void) {
    arena_free(&texts);
}

struct pw *trace_of_this_host(const char *architecture) {
    struct utsname machine;
    assert_int_equal(uname(&machine), 0);
    struct pw *w = pw_new(.arch = architecture);
    pw_string_feature(w, PW_HAS_HOST, machine.nodename);
    pw_string_feature(w, PW_HAS_RELEASE, machine.release);
    return w;
}

const struct weft_trace *load_stacks(const char *path) {
    assert_int_equal(setenv("PERF_BUILDID_DIR", scratch_path("perf-cache"), 1), 0);
    return open_trace(path, .skip = WEFT_SKIP_LINES);
}

static void spell(const struct code *code, uint32_t stack, const char *own, struct strbuf *text) {
    uint32_t parent = code->stacks.items[stack].parent;
    if (parent != NO_ID)
        spell(code, parent, own, text);
    const struct frame *frame = stack_frame(code, stack);
    const char *module = module_name(code, frame->module);
    const char *name = code->functions.items[code->places.items[frame->place].function].name;
    if (own && module && strcmp(module, own) != 0) {
        if (parent != NO_ID && stack_frame(code, parent)->module == frame->module)
            return;
        name = module;
    }
    strbuf_separate(text, " ");
    strbuf_add_bytes(text, name ? name : "?", name ? strcspn(name, "(") : 1);
}

const char *spell_stack(const struct weft_trace *trace, uint32_t sample, const char *own) {
    assert_in_range(sample + 1, 1, trace->samples.count);
    AUTO(strbuf_free) struct strbuf text = {0};
    spell(&trace->code, series_id(&trace->samples.stack, sample), own, &text);
    if (!texts.blocks)
        assert_int_equal(atexit(free_texts), 0);
    return arena_copy(&texts, strbuf_text(&text), text.length);
}

size_t count_warnings(const struct weft_trace *trace, const char *part) {
    size_t count = 0;
    for (size_t i = 0; i < trace->warnings.list.count; i++)
        count += strstr(trace->warnings.list.items[i]->message, part) != NULL;
    return count;
}
