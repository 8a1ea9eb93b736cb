#include "export/names.h"

#include "table/escape.h"

/// The id of the text in `scratch`.
static uint32_t intern(struct names *names) {
    struct text text = {strbuf_text(&names->scratch), names->scratch.length};
    uint32_t index = strpool_number(&names->pool, text);
    names->failed |= names->scratch.failed || index == NO_ID;
    strbuf_truncate(&names->scratch, 0);
    return names->failed ? 0 : index + 1;
}

uint32_t names_add(struct names *names, const char *text) {
    if (!text || !*text)
        return 0;
    for (; *text == ' '; text++) // Formats that are made of lines would lose these.
        strbuf_add(&names->scratch, "\\x20");
    escape_text(&names->scratch, text);
    return intern(names);
}

static uint32_t name_or_unknown(struct names *names, const char *text) {
    return names_add(names, text && *text ? text : UNKNOWN_NAME);
}

uint32_t names_of_code(struct names *names, const char *function, const char *module) {
    if (function && *function)
        return names_add(names, function);
    if (!module || !*module || *module == '[')
        return name_or_unknown(names, module);
    strbuf_add_char(&names->scratch, '[');
    escape_text(&names->scratch, module);
    strbuf_add_char(&names->scratch, ']');
    return intern(names);
}

uint32_t names_of_function(struct names *names, const struct code *code, uint32_t function) {
    uint32_t id = series_id(&names->of_function, function);
    if (id == NO_ID) {
        const struct function *about = &code->functions.items[function];
        id = names_of_code(names, about->name, module_name(code, about->module));
        names->failed |= !series_set(&names->of_function, function, id);
    }
    return id;
}

uint32_t names_of_thread(struct names *names, const struct weft_trace *trace, uint32_t thread) {
    return name_or_unknown(names,
                           thread == NO_ID ? NULL : trace_thread_name(trace, thread, UNKNOWN));
}

uint32_t names_of_process(struct names *names, const struct weft_trace *trace, uint32_t process) {
    return names_of_thread(names, trace,
                           process == NO_ID ? NO_ID : trace->processes.items[process].main_thread);
}

void names_free(struct names *names) {
    strpool_free(&names->pool);
    series_free(&names->of_function);
    strbuf_free(&names->scratch);
}
