#include "support/shell.h"

const char *run(const char *format, ...) {
    AUTO(strbuf_free) struct strbuf command = {0};
    va_list args;
    va_start(args, format);
    strbuf_vprintf(&command, format, args);
    va_end(args);
    struct shell_result result = scratch_shell("set -e; %s", strbuf_text(&command));
    if (result.status != 0)
        fail_msg("%s: %s", strbuf_text(&command), result.err);
    return result.out;
}

void need_programs(const char *names) {
    const char *absent = run("for p in %s; do command -v $p >/dev/null || "
                             "printf '%%s is not installed. ' $p; done",
                             names);
    if (*absent)
        skip_because(absent);
}

const char *write_text(const char *name, const char *text) {
    return scratch_write(name, text, strlen(text));
}

const char *write_quoted(const char *name, const char *text) {
    AUTO(strbuf_free) struct strbuf quoted = {0};
    for (; *text; text++)
        strbuf_add_char(&quoted, *text == '\'' ? '"' : *text);
    return write_text(name, strbuf_text(&quoted));
}
