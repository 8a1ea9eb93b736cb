/// `thread trace dump instructions`
#include "compat/lldb/dump.h"
#include "table/escape.h"

#include <inttypes.h>

// The widths of LLDB's columns.
enum {
    KIND_WIDTH = 12,
    MNEMONIC_WIDTH = 6,
    OPERANDS_WIDTH = 25,
};

/// The doubled prefix is LLDB's.
#define SYNC_POINT_FORMAT "offset = 0x0x%" PRIx64

struct lister {
    struct dump *d;
    struct item_walk walk;
    struct pt_item item;
    uint32_t site;      ///< Of the item; NO_ID unless it is an instruction that gets a name.
    uint32_t last_site; ///< Likewise of the last that had one.
    bool after_error;
};

/// Since the first synchronization point of the trace, which an item may precede.
static void add_time(struct lister *l, const char *decimals) {
    const struct dump *d = l->d;
    uint64_t first = pt_totals(d->trace)->first_time;
    uint64_t origin = d->selection->absolute_time || first == UNKNOWN ? 0 : first;
    uint64_t time = l->item.time;
    strbuf_printf(&l->d->out, "%s%" PRIu64 ".%s", time < origin ? "-" : "",
                  MAX(time, origin) - MIN(time, origin), decimals);
}

static void add_known_number(struct strbuf *out, const char *before, uint64_t value) {
    strbuf_add(out, before);
    if (value == UNKNOWN)
        strbuf_add(out, "unavailable]");
    else
        strbuf_printf(out, "%" PRIu64 "]", value);
}

static void add_clocks(struct lister *l) {
    struct strbuf *out = &l->d->out;
    if (l->d->options.timestamps && l->item.time == UNKNOWN) {
        strbuf_add(out, "[unavailable] ");
    } else if (l->d->options.timestamps) {
        strbuf_add_char(out, '[');
        add_time(l, "000 ns] ");
    }
    if (l->d->options.tsc) {
        add_known_number(out, "[tsc=", l->item.tsc);
        strbuf_add_char(out, ' ');
    }
}

static void add_event(struct lister *l) {
    struct strbuf *out = &l->d->out;
    strbuf_printf(out, "(event) %s", pt_event_name(l->item.event));
    if (l->item.event == WEFT_EVENT_CPU_CHANGED)
        add_known_number(out, " [new CPU=", weft_cursor_cpu(l->walk.cursor));
    else if (l->item.event == WEFT_EVENT_CLOCK_TICK)
        add_known_number(out, " [", l->item.tsc);
    else if (l->item.event == WEFT_EVENT_SYNC_POINT)
        strbuf_printf(out, " [" SYNC_POINT_FORMAT "]", l->item.offset);
}

/// Returns the length of the operands. LLDB takes a prefix for the mnemonic, and the rest for them.
static size_t add_words(struct strbuf *out, const struct site *site) {
    const char *space = strchr(site->mnemonic, ' ');
    strbuf_printf(out, "%-*.*s ", MNEMONIC_WIDTH, (int)strcspn(site->mnemonic, " "),
                  site->mnemonic);
    size_t start = out->length;
    if (space)
        strbuf_printf(out, "%s\t", space + 1);
    strbuf_add(out, site->operands);
    return out->length - start;
}

static struct weft_error *add_disassembly(struct lister *l) {
    struct dump *d = l->d;
    struct site site = d->code.sites.items[l->site];
    strbuf_add(&d->out, "    ");
    if (d->options.kind)
        strbuf_printf(&d->out, "%-*s", KIND_WIDTH, flow_name(l->item.opcode.flow));
    size_t length = add_words(&d->out, &site);
    uint32_t target = NO_ID;
    if (site.notes.target != UNKNOWN && !site.variable)
        TRY(traced_code_find(&d->code, l->item.image, site.notes.target, &target));
    bool has_place = target != NO_ID && site_scope(&d->code, target)->name;
    if (!site.notes.immediate && !site.variable && !has_place)
        return NULL;

    strbuf_repeat(&d->out, ' ', OPERANDS_WIDTH - MIN(length, OPERANDS_WIDTH));
    strbuf_add(&d->out, " ; ");
    if (site.notes.immediate)
        strbuf_printf(&d->out, "imm = 0x%" PRIX64 " ", site.notes.immediate);
    if (site.variable)
        escape_text(&d->out, site.variable);
    else if (has_place)
        dump_place_from(d, target, site_scope(&d->code, l->site)->function);
    return NULL;
}

static bool is_same_place(const struct site *a, const struct site *b) {
    return a->scope == b->scope && a->line == b->line && a->column == b->column &&
           a->file == b->file;
}

static struct weft_error *write_text(struct lister *l) {
    struct dump *d = l->d;
    const struct site *sites = d->code.sites.items;
    if (l->site != NO_ID &&
        (l->last_site == NO_ID || !is_same_place(&sites[l->site], &sites[l->last_site]))) {
        strbuf_add(&d->out, "  ");
        dump_place(d, l->site);
        strbuf_add_char(&d->out, '\n');
    }
    if (l->item.kind == WEFT_ITEM_ERROR && !l->after_error)
        strbuf_add(&d->out, "    ...missing instructions\n");
    l->after_error = l->item.kind == WEFT_ITEM_ERROR;

    strbuf_printf(&d->out, "    %" PRIu64 ": ", l->item.id);
    add_clocks(l);
    if (l->item.kind == WEFT_ITEM_EVENT)
        add_event(l);
    else if (l->item.kind == WEFT_ITEM_ERROR)
        strbuf_printf(&d->out, "(error) %s", weft_cursor_error(l->walk.cursor));
    else
        strbuf_printf(&d->out, "0x%016" PRIx64, l->item.address);
    if (l->site != NO_ID) {
        TRY(add_disassembly(l));
        l->last_site = l->site;
    }
    strbuf_add_char(&d->out, '\n');
    return NULL;
}

static void add_json_event(struct lister *l) {
    struct dump *d = l->d;
    dump_string(d, "event", pt_event_name(l->item.event));
    if (l->item.event == WEFT_EVENT_CPU_CHANGED) {
        dump_number(d, "cpuId", weft_cursor_cpu(l->walk.cursor));
    } else if (l->item.event == WEFT_EVENT_CLOCK_TICK) {
        dump_number(d, "hwClock", l->item.tsc);
    } else if (l->item.event == WEFT_EVENT_SYNC_POINT) {
        dump_key(d, "syncPointMetadata");
        strbuf_printf(&d->out, "\"" SYNC_POINT_FORMAT "\"", l->item.offset);
    }
}

static void add_json_instruction(struct lister *l) {
    struct dump *d = l->d;
    dump_key(d, "loadAddress");
    strbuf_printf(&d->out, "\"0x%" PRIx64 "\"", l->item.address);
    if (l->site == NO_ID)
        return;
    const struct site *site = &d->code.sites.items[l->site];
    const struct scope *scope = site_scope(&d->code, l->site);
    dump_string(d, "module", module_name(&d->trace->code, scope->module));
    dump_string(d, "symbol", scope->name);
    dump_string(d, "mnemonic", site->mnemonic);
    if (d->options.kind)
        dump_string(d, "controlFlowKind", flow_name(l->item.opcode.flow));
    if (site->file) {
        dump_string(d, "source", site->file);
        dump_number(d, "line", site->line);
        dump_number(d, "column", site->column);
    }
}

static struct weft_error *write_json(struct lister *l) {
    struct dump *d = l->d;
    dump_open(d, NULL, '{');
    dump_owner(d);
    dump_number(d, "id", l->item.id);
    if (d->options.timestamps && l->item.time == UNKNOWN) {
        dump_string(d, "timestamp_ns", NULL);
    } else if (d->options.timestamps) {
        dump_key(d, "timestamp_ns");
        strbuf_add_char(&d->out, '"');
        add_time(l, "000000\"");
    }
    if (d->options.tsc)
        dump_digits(d, "tsc", l->item.tsc);
    if (l->item.kind == WEFT_ITEM_EVENT)
        add_json_event(l);
    else if (l->item.kind == WEFT_ITEM_ERROR)
        dump_string(d, "error", weft_cursor_error(l->walk.cursor));
    else
        add_json_instruction(l);
    dump_close(d, '}');
    return NULL;
}

static void lister_free(struct lister *l) {
    item_walk_free(&l->walk);
}

static struct weft_error *write_thread(struct dump *d) {
    AUTO(lister_free) struct lister l = {d, .last_site = NO_ID};
    TRY(item_walk_init(&l.walk, &d->threads, d->index, d->selection));
    if (!d->options.json)
        dump_heading(d);
    for (; item_walk_find(&l.walk); item_walk_pass(&l.walk, 1)) {
        l.item = pt_cursor_item(l.walk.cursor);
        l.site = NO_ID;
        if (l.item.kind == WEFT_ITEM_INSTRUCTION && !d->options.raw)
            TRY(traced_code_disassemble(&d->code, &l.item, &l.site));
        TRY(d->options.json ? write_json(&l) : write_text(&l));
        TRY(dump_flow(d));
    }
    if (!d->options.json && !item_walk_is_inside(&l.walk))
        strbuf_add(&d->out, "    no more data\n");
    return item_walk_finish(&l.walk);
}

struct weft_error *lldb_dump_instructions(const struct weft_trace *trace,
                                          const struct weft_table_options *selection,
                                          const struct lldb_options *options, FILE *file) {
    return dump_threads(trace, selection, options, file, (struct dump_kind){write_thread});
}
