#include "cli/progress_bar.h"

#include "base/monotonic.h"
#include "base/strbuf.h"
#include "cli/interrupt.h"
#include "cli/terminal.h"
#include "table/escape.h"
#include "table/quantity.h"
#include "table/utf8.h"

enum {
    FIRST_DELAY_MS = 400,
    REDRAW_MS = 100,
    BAR_WIDTH = 30,
};

static void show(struct strbuf *line) {
    // A line that wrapped could not be erased.
    strbuf_truncate(line, utf8_prefix(strbuf_text(line), terminal_width(stderr) - 1));
    fprintf(stderr, ERASE_LINE "%s", strbuf_text(line));
}

static void draw(const char *stage, uint64_t done, uint64_t total) {
    AUTO(strbuf_free) struct strbuf line = {0};
    if (total) {
        double share = (double)done / (double)total;
        strbuf_printf(&line, "%3.0f%% ", 100 * share);
        for (int i = 0; i < BAR_WIDTH; i++)
            strbuf_add(&line, i < share * BAR_WIDTH ? "█" : "░");
    } else { // The length of a pipe is not known.
        quantity_format(&line, (double)done, UNIT_COUNT);
    }
    strbuf_add_char(&line, ' ');
    escape_text(&line, stage);
    show(&line);
}

static bool update(void *context, const char *stage, uint64_t done, uint64_t total) {
    struct progress_bar *bar = context;
    uint64_t now = monotonic_ns() / 1000000;
    if (!bar->next_ms)
        bar->next_ms = now + FIRST_DELAY_MS;
    if (total && done >= total) { // Results may follow at once.
        progress_bar_finish(bar);
    } else if (now >= bar->next_ms) {
        bar->next_ms = now + REDRAW_MS;
        bar->visible = true;
        interrupt_erase_line(true);
        draw(stage, done, total);
    }
    return true;
}

struct progress progress_bar_attach(struct progress_bar *bar, bool quiet) {
    return (struct progress){!quiet && terminal_is_capable(stderr) ? update : NULL, bar};
}

void progress_bar_say(const struct progress_bar *bar, const char *text) {
    AUTO(strbuf_free) struct strbuf line = {0};
    strbuf_add(&line, text);
    if (bar->visible)
        show(&line);
}

void progress_bar_finish(struct progress_bar *bar) {
    if (bar->visible)
        fputs(ERASE_LINE, stderr);
    bar->visible = false;
    interrupt_erase_line(false);
}
