/// Expressions, and the other texts that flags take. An input is the name of a table, and then a
/// line of "FLAG VALUE" for each flag.
#include "fuzz/fuzz.h"

#include "export/sql/sql.h"
#include "pmu/event_spec.h"
#include "pmu/machine.h"
#include "support/perf_writer_example.h"
#include "support/tables.h"
#include "support/topdown_example.h"

static const char *const texts[] = {
    "executions\nwhere duration_ns > 0.1us and comm ~ 'w[a-z]*' or not cpu in (2, 3)\n"
    "metric x_ns=-abs(end_ns % 7) * max(1, 2k, 0xff) / coalesce(wait_ns, 1e-3)\nsort x_ns:asc,tid",
    "threads\nby process\nmetric big=on_cpu_ns is not null && \"it's\" <> comm || !true\n"
    "columns pid,big\npid 10,20-29\ntime 100ns..1.5ms",
    "report\nby function,thread\nduring cache_misses >= 1.5M - 7 or tid not in (1)\nsource cycles",
    "samples\ntid 10-11\ncpu 0,1\ncomm work*\ntime ..1us",
    "callers\nfunction walk",
    "topdown\ninterval 500ns\nmodel intel-icelake",
    "diff\nfail-if percent > 5 and measure == 'cycles'\nby function",
    "query\nsql SELECT \"tid\", [comm] FROM threads /* a */ WHERE on_cpu_ns > 1.5us LIMIT 1 -- b",
    "events\nevent cycles:upp,cpu/event=0x3c,umask=1,period=2k/u,r01c2:k,LLC-load-misses\ncpu "
    "0-3,8",
    "events\nevent sched:sched_switch,cpu_atom/instructions/,faults/freq=99,name=f/",
};

static const struct weft_trace *example, *topdown;
static const char *example_path, *machine;

static void seed(struct fuzz_seeds *seeds) {
    example = open_trace(example_path = pw_example());
    topdown = open_trace(topdown_example(true));
    machine = hybrid_machine();
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        strbuf_add(seed_new(seeds), texts[i]);
}

struct flags {
    struct weft_table_options options;
    const char *metrics[2], *sources[2];
    const char *event, *sql, *fail_if;
};

static void set_flag(struct flags *flags, const char *name, const char *value) {
    struct weft_table_options *o = &flags->options;
    const struct {
        const char *name, **value;
    } fields[] = {
        {"tid", &o->tid},           {"pid", &o->pid},
        {"cpu", &o->cpu},           {"comm", &o->comm},
        {"time", &o->time},         {"during", &o->during},
        {"where", &o->where},       {"sort", &o->sort},
        {"columns", &o->columns},   {"by", &o->by},
        {"model", &o->model},       {"interval", &o->interval},
        {"function", &o->function}, {"event", &flags->event},
        {"metric", flags->metrics}, {"source", flags->sources},
        {"sql", &flags->sql},       {"fail-if", &flags->fail_if},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (strcmp(name, fields[i].name) == 0)
            *fields[i].value = value;
    }
}

static struct weft_error *parse_events(const struct fuzz_job *job, const struct flags *flags) {
    struct cpu_list cpus;
    if (flags->options.cpu && cpu_list_parse(flags->options.cpu, &cpus))
        fprintf(job->out, "%d\n", cpu_list_has(&cpus, 0));
    AUTO(sysfs_free) struct sysfs sysfs = {0};
    AUTO(name_list_free) struct name_list list = {0};
    AUTO(event_specs_free) struct event_specs specs = {0};
    TRY(sysfs_load(&sysfs, machine));
    TRY(event_spec_split(flags->event, &list));
    for (size_t i = 0; i < list.names.count; i++)
        TRY(fuzz_report(job, event_spec_parse(&sysfs, list.names.items[i], &specs)));
    for (size_t i = 0; i < specs.list.count; i++)
        fprintf(job->out, "%s\n", specs.list.items[i].name);
    return NULL;
}

static struct weft_error *compare(const struct fuzz_job *job, struct flags *flags) {
    flags->options.size = sizeof flags->options;
    struct weft_diff_options options = {sizeof options, OPEN_OPTIONS(.jobs = job->jobs),
                                        &flags->options, flags->fail_if};
    AUTO(close_table) struct weft_table *table = NULL;
    TRY(weft_diff(LIST(example_path), LIST(example_path), &options, &table));
    return weft_table_write(table, "text", job->out);
}

static struct weft_error *run(const struct fuzz_job *job) {
    AUTO_FREE char *text = fuzz_text(job->input);
    TRY_ALLOC(text);
    char *rest = text;
    const char *table = strsep(&rest, "\n");
    struct flags flags = {.options = {.metrics = flags.metrics, .sources = flags.sources}};
    while (rest) {
        char *value = strsep(&rest, "\n");
        const char *name = strsep(&value, " ");
        set_flag(&flags, name, value);
    }
    if (flags.sql) { // A statement is not run, since it may rightly take for ever.
        sql_skip(flags.sql, &flags.options);
        fprintf(job->out, "%d\n", sql_has_limit(flags.sql));
        return fuzz_report(job, sql_check(flags.sql));
    }
    if (flags.fail_if)
        return fuzz_report(job, compare(job, &flags));
    if (flags.event)
        return fuzz_report(job, parse_events(job, &flags));
    return fuzz_table(job, strcmp(table, "topdown") == 0 ? topdown : example, table, &flags.options,
                      "text");
}

const struct fuzz_target flags_target = {"flags", seed, run};
