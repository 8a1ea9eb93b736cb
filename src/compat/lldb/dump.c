#include "compat/lldb/dump.h"

#include "table/escape.h"
#include "table/write.h"

#include <inttypes.h>

struct weft_error *dump_flow(struct dump *d) {
    return d->out.length < WRITE_SIZE && !d->out.failed ? NULL : write_gathered(&d->out, d->file);
}

static void dump_free(struct dump *d) {
    traced_threads_free(&d->threads);
    traced_code_free(&d->code);
    strbuf_free(&d->out);
}

struct weft_error *dump_threads(const struct weft_trace *trace,
                                const struct weft_table_options *selection,
                                const struct lldb_options *options, FILE *file,
                                struct dump_kind kind) {
    TRY(pt_require(trace));
    AUTO(dump_free)
    struct dump d = {trace, selection, *options, .code = traced_code_of(trace), .file = file};
    d.options.json |= options->pretty;
    TRY(traced_threads_init(&d.threads, trace, selection));
    TRY(traced_threads_require(&d.threads));

    bool is_array = d.options.json && (!kind.is_object || d.threads.indexes.count > 1);
    if (is_array)
        dump_open(&d, NULL, '[');
    for (size_t i = 0; i < d.threads.indexes.count; i++) {
        d.index = d.threads.indexes.items[i];
        if (i && !d.options.json && !kind.is_object)
            strbuf_add_char(&d.out, '\n');
        TRY(kind.write_thread(&d));
    }
    if (is_array)
        dump_close(&d, ']');
    if (d.options.json)
        strbuf_add_char(&d.out, '\n');
    return write_gathered(&d.out, file);
}

void dump_indent(struct dump *d, size_t levels) {
    strbuf_repeat(&d->out, ' ', 2 * MIN(levels, MOST_INDENTED_LEVELS));
}

void dump_heading(struct dump *d) {
    strbuf_printf(&d->out, "thread #%u: tid = %u\n", d->index + 1, traced_tid(d->trace, d->index));
}

static void new_line(struct dump *d) {
    if (d->options.pretty) {
        strbuf_add_char(&d->out, '\n');
        dump_indent(d, d->nesting);
    }
}

void dump_key(struct dump *d, const char *key) {
    if (d->has_member)
        strbuf_add_char(&d->out, ',');
    d->has_member = true;
    if (d->nesting)
        new_line(d);
    if (key) {
        escape_json(&d->out, key);
        strbuf_add(&d->out, d->options.pretty ? ": " : ":");
    }
}

void dump_open(struct dump *d, const char *key, char bracket) {
    dump_key(d, key);
    strbuf_add_char(&d->out, bracket);
    d->nesting++;
    d->has_member = false;
}

void dump_close(struct dump *d, char bracket) {
    d->nesting--;
    if (d->has_member)
        new_line(d);
    strbuf_add_char(&d->out, bracket);
    d->has_member = true;
}

void dump_number(struct dump *d, const char *key, uint64_t value) {
    dump_key(d, key);
    if (value == UNKNOWN)
        strbuf_add(&d->out, "null");
    else
        strbuf_printf(&d->out, "%" PRIu64, value);
}

void dump_string(struct dump *d, const char *key, const char *text) {
    dump_key(d, key);
    if (text)
        escape_json(&d->out, text);
    else
        strbuf_add(&d->out, "null");
}

void dump_digits(struct dump *d, const char *key, uint64_t value) {
    dump_key(d, key);
    strbuf_printf(&d->out, value == UNKNOWN ? "null" : "\"%" PRIu64 "\"", value);
}

void dump_owner(struct dump *d) {
    if (d->threads.indexes.count > 1)
        dump_number(d, "tid", traced_tid(d->trace, d->index));
}

static void add_module(struct dump *d, const struct scope *scope) {
    if (scope->module != NO_ID) {
        escape_text(&d->out, module_name(&d->trace->code, scope->module));
        strbuf_add_char(&d->out, '`');
    }
}

void dump_function(struct dump *d, const struct scope *scope) {
    add_module(d, scope);
    escape_text(&d->out, scope->name ? scope->name : "(none)");
}

static void add_offset(struct dump *d, uint64_t offset) {
    if (offset && offset != UNKNOWN)
        strbuf_printf(&d->out, " + %" PRIu64, offset);
}

void dump_place_from(struct dump *d, uint32_t id, uint32_t function) {
    const struct site *site = &d->code.sites.items[id];
    const struct scope *scope = site_scope(&d->code, id);
    if (scope->function == function && site->into_function != UNKNOWN) {
        strbuf_printf(&d->out, "<+%" PRIu64 ">", site->into_function);
    } else {
        const char *name = d->code.scopes.items[scope->function].name;
        escape_text(&d->out, name ? name : "(none)");
        add_offset(d, site->into_function);
    }
    if (scope->depth) {
        strbuf_add(&d->out, " [inlined] ");
        escape_text(&d->out, scope->name);
        add_offset(d, site->into_call);
    }
    if (site->file) {
        strbuf_add(&d->out, " at ");
        escape_text(&d->out, path_base(site->file));
        strbuf_printf(&d->out, site->column ? ":%u:%u" : ":%u", site->line, site->column);
    }
}

void dump_place(struct dump *d, uint32_t site) {
    add_module(d, site_scope(&d->code, site));
    dump_place_from(d, site, NO_ID);
}
