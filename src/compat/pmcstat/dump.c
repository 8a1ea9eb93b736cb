/// The text that pmcstat prints when it is given no analysis.
#include "base/map.h"
#include "compat/pmcstat/pmcstat.h"
#include "pmu/event_name.h"
#include "pmu/freebsd_events.h"
#include "table/escape.h"
#include "table/number.h"

#include <inttypes.h>

static const char *const keywords[PMCLOG_TYPES] = {
    [PMCLOG_CLOSE] = "closelog",
    [PMCLOG_DROP] = "drop",
    [PMCLOG_INITIALIZE] = "initlog",
    [PMCLOG_PC_SAMPLE] = "sample",
    [PMCLOG_ALLOCATE] = "allocate",
    [PMCLOG_ATTACH] = "attach",
    [PMCLOG_DETACH] = "detach",
    [PMCLOG_SWITCH] = "cswval",
    [PMCLOG_EXEC] = "exec",
    [PMCLOG_EXIT_VALUE] = "exitval",
    [PMCLOG_FORK] = "fork",
    [PMCLOG_EXIT] = "exit",
    [PMCLOG_USER_DATA] = "userdata",
    [PMCLOG_MAP_IN] = "map-in",
    [PMCLOG_MAP_OUT] = "map-out",
    [PMCLOG_CALL_CHAIN] = "callchain",
    [PMCLOG_ALLOCATE_NAMED] = "allocatedyn",
    [PMCLOG_THREAD] = "thr-create",
    [PMCLOG_THREAD_EXIT] = "thr-exit",
    [PMCLOG_PROCESS] = "create",
};

struct dump {
    const struct pmclog *log;
    const char *const *event_names;
    struct strbuf text, scratch;
    struct map doubted; ///< The events whose names have had a warning.
};

static void dump_free(struct dump *dump) {
    strbuf_free(&dump->text);
    strbuf_free(&dump->scratch);
    map_free(&dump->doubted);
}

static void add_quoted(struct dump *dump, struct text text) {
    strbuf_truncate(&dump->scratch, 0);
    strbuf_add_bytes(&dump->scratch, text.data, text.length);
    strbuf_add_char(&dump->text, '"');
    escape_text(&dump->text, strbuf_text(&dump->scratch));
    strbuf_add_char(&dump->text, '"');
}

static bool is_allocation(uint32_t type) {
    return type == PMCLOG_ALLOCATE || type == PMCLOG_ALLOCATE_NAMED;
}

/// What the user calls an event, or NULL.
static const char *chosen_name(const struct dump *dump, const struct pmclog_name *name) {
    const char *names[] = {name->number, name->text};
    const char *chosen = NULL;
    event_rename_find(dump->event_names, names, COUNT_OF(names), &chosen);
    return chosen;
}

static void add_event_name(struct dump *dump, const struct pmclog_event *event) {
    struct pmclog_name name = pmclog_event_name(dump->log, event);
    const char *chosen = chosen_name(dump, &name);
    add_quoted(dump, text_of(chosen ? chosen : name.text));
}

static struct weft_error *warn_of_name(struct dump *dump, const struct pmclog_event *event,
                                       struct warnings *warnings) {
    struct pmclog_name name = pmclog_event_name(dump->log, event);
    size_t before = dump->doubted.count;
    if (!pmclog_is_doubtful(&name) || chosen_name(dump, &name) || before == PMCLOG_MOST_DOUBTS)
        return NULL;
    TRY_ALLOC(map_intern(&dump->doubted, event->number, name.is_index) != NO_ID);
    return dump->doubted.count > before ? warnings_add(warnings, pmclog_doubt(dump->log, &name))
                                        : NULL;
}

/// The fields of the records that start with the id of a PMC.
static void add_pmc_fields(struct dump *dump, uint32_t type, const struct pmclog_event *event) {
    struct strbuf *out = &dump->text;
    struct cursor chain = event->chain;
    strbuf_printf(out, "0x%x ", event->pmc);
    if (is_allocation(type)) {
        add_event_name(dump, event);
        strbuf_printf(out, " 0x%x", event->flags);
        return;
    }
    strbuf_printf(out, "%d", (int32_t)event->pid);
    if (type == PMCLOG_SWITCH || type == PMCLOG_EXIT_VALUE)
        strbuf_printf(out, " %" PRIu64, event->value);
    if (type == PMCLOG_PC_SAMPLE)
        strbuf_printf(out, " 0x%" PRIx64 " %c", pmclog_address(dump->log, &chain),
                      event->user_mode ? 'u' : 's');
    if (type == PMCLOG_EXEC)
        strbuf_printf(out, " 0x%" PRIx64, event->addresses[0]);
    if (type == PMCLOG_EXEC && dump->log->layout == PMCLOG_D)
        strbuf_printf(out, " 0x%" PRIx64, event->addresses[1]);
    if (type == PMCLOG_EXEC || type == PMCLOG_ATTACH) {
        strbuf_add_char(out, ' ');
        add_quoted(dump, event->text);
    }
}

static void add_fields(struct dump *dump, uint32_t type, const struct pmclog_event *event) {
    struct strbuf *out = &dump->text;
    int32_t pid = (int32_t)event->pid;
    switch (type) {
    case PMCLOG_CLOSE:
    case PMCLOG_DROP:
        break;
    case PMCLOG_INITIALIZE:
        strbuf_printf(out, "0x%x ", dump->log->version);
        struct text cpu = freebsd_cpu_type_name(dump->log->cpu_type);
        add_quoted(dump, cpu.length ? cpu : text_of("unknown"));
        break;
    case PMCLOG_CALL_CHAIN:
        strbuf_printf(out, "%d 0x%x %u %zu %c", pid, event->pmc, event->cpu,
                      cursor_left(&event->chain) / dump->log->word, event->user_mode ? 'u' : 's');
        break;
    case PMCLOG_FORK:
        strbuf_printf(out, "%d %d", pid, (int32_t)event->child);
        break;
    case PMCLOG_EXIT:
    case PMCLOG_THREAD_EXIT:
        strbuf_printf(out, "%d", type == PMCLOG_EXIT ? pid : (int32_t)event->tid);
        break;
    case PMCLOG_USER_DATA:
        strbuf_printf(out, "0x%" PRIx64, event->value);
        break;
    case PMCLOG_MAP_IN:
        strbuf_printf(out, "%d 0x%" PRIx64 " ", pid, event->addresses[0]);
        add_quoted(dump, event->text);
        break;
    case PMCLOG_MAP_OUT:
        strbuf_printf(out, "%d 0x%" PRIx64 " 0x%" PRIx64, pid, event->addresses[0],
                      event->addresses[1]);
        break;
    case PMCLOG_THREAD:
    case PMCLOG_PROCESS:
        if (type == PMCLOG_THREAD)
            strbuf_printf(out, "%d ", (int32_t)event->tid);
        strbuf_printf(out, "%d %x ", pid, event->flags);
        add_quoted(dump, event->text);
        break;
    default:
        add_pmc_fields(dump, type, event);
    }
}

static void add_record(struct dump *dump, uint32_t type, const struct pmclog_event *event) {
    if (type == PMCLOG_CLOSE && pmclog_has_ticks(dump->log))
        return;
    strbuf_printf(&dump->text, "%-9s ", keywords[type]);
    add_fields(dump, type, event);
    strbuf_add_char(&dump->text, '\n');
    for (struct cursor chain = event->chain; type == PMCLOG_CALL_CHAIN && cursor_left(&chain);) {
        // Nearly all lines are these, for which printf is too slow.
        strbuf_add(&dump->text, "...       ");
        number_add(&dump->text,
                   (struct weft_cell){WEFT_ADDRESS, .natural = pmclog_address(dump->log, &chain)});
        strbuf_add_char(&dump->text, '\n');
    }
}

struct weft_error *pmcstat_dump(const struct pmclog *log, const struct pmcstat_options *options,
                                FILE *file, struct warnings *warnings) {
    AUTO(chunk_store_free) struct chunk_store store = {0};
    AUTO(pmclog_scanner_free) struct pmclog_scanner scanner = {.log = log, .store = &store};
    AUTO(dump_free) struct dump dump = {.log = log, .event_names = options->event_names};
    for (bool has_warned = false; !ferror(file);) {
        struct pmclog_record record;
        struct weft_error *err = pmclog_next(&scanner, &record);
        if (err || !record.chunk)
            return err && err->code == WEFT_ERROR_DAMAGED ? warnings_add(warnings, err) : err;
        if (!record.position) // Once for each chunk.
            TRY(progress_report(&options->progress, "listing records", pmclog_offset(&record),
                                log->input->size));
        struct pmclog_event event;
        enum pmclog_verdict verdict = pmclog_decode(log, &record, &event);
        strbuf_truncate(&dump.text, 0);
        if (verdict == PMCLOG_DECODED) {
            add_record(&dump, record.type, &event);
            if (is_allocation(record.type))
                TRY(warn_of_name(&dump, &event, warnings));
        } else if (verdict == PMCLOG_UNKNOWN_TYPE) {
            strbuf_printf(&dump.text, "unknown event (type %u).\n", record.type);
        } else if (!has_warned) {
            has_warned = true;
            TRY(warnings_add(warnings, pmclog_malformed(log, &record)));
        }
        TRY_ALLOC(!dump.text.failed && !dump.scratch.failed);
        (void)fputs(strbuf_text(&dump.text), file);
    }
    return NULL;
}
