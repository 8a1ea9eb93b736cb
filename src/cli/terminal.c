#include "cli/terminal.h"

#include "table/escape.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum {
    USUAL_WIDTH = 80,
    GREATEST_WIDTH = 10000,
};

bool terminal_is_capable(FILE *file) {
    const char *name = getenv("TERM");
    return isatty(fileno(file)) && name && strcmp(name, "dumb") != 0;
}

bool terminal_has_colour(FILE *file) {
    const char *refusal = getenv("NO_COLOR");
    return terminal_is_capable(file) && !(refusal && *refusal);
}

size_t terminal_width(FILE *file) {
    const char *columns = getenv("COLUMNS");
    char *end = NULL;
    long width = columns ? strtol(columns, &end, 10) : 0;
    if (width > 0 && !*end)
        return (size_t)MIN(width, GREATEST_WIDTH);
    struct winsize size = {0};
    if (ioctl(fileno(file), TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_col ? size.ws_col : USUAL_WIDTH;
}

static void say(const char *label, const char *colour, const struct weft_error *error) {
    AUTO(strbuf_free) struct strbuf text = {0};
    escape_text(&text, error->message);
    const char *message = text.failed ? error_no_memory()->message : strbuf_text(&text);
    if (terminal_has_colour(stderr))
        fprintf(stderr, "%s%s\033[0m %s\n", colour, label, message);
    else
        fprintf(stderr, "%s %s\n", label, message);
}

void terminal_error(const struct weft_error *error) {
    say("weft:", "\033[1;31m", error);
}

void terminal_warning(const struct weft_error *warning) {
    say("weft: warning:", "\033[33m", warning);
}

void terminal_warnings(const struct warnings *warnings) {
    for (size_t i = 0; i < warnings->list.count; i++)
        terminal_warning(warnings->list.items[i]);
}
