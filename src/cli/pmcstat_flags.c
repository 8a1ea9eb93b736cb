#include "cli/pmcstat_flags.h"

#include "pmu/event_name.h"

#include <errno.h>

enum {
    DEFAULT_DEPTH = 16,
};

#define EVENT_NAME "--event-name"
#define FLAG(flag, operand, text)                                                                  \
    { .name = (flag), .value = (operand), .help = (text) }

static const struct cli_option flags[] = {
    FLAG("-R", "FILE", "read this log, or - for standard input"),
    FLAG("-G", "FILE", "write the call graph, or - for standard output"),
    FLAG("-F", "FILE", "write a Callgrind file"),
    FLAG("-m", "FILE", "write each sample's address and function, for pmcannotate"),
    FLAG("-a", "FILE", "write each frame's function, file and line"),
    FLAG("-g", NULL, "write gmon files"),
    FLAG("-D", "DIR", "put the gmon files under DIR"),
    FLAG("-e", NULL, "give them 64-bit counters"),
    FLAG("-M", "FILE", "list the objects and their gmon files"),
    FLAG("-o", "FILE", "write the text dump to FILE"),
    FLAG("-L", "TID", "only this thread's samples"),
    FLAG("-i", "TID", "the same"),
    FLAG("-c", "LIST", "only these CPUs, as in 0,2; * is all"),
    FLAG("-z", "N", "use N frames of each sample (default: 16)"),
    FLAG("-I", NULL, "split the top of the call graph by address"),
    FLAG("-A", NULL, "the same"),
    FLAG("-r", "DIR", "the folder that stands for the traced machine's /"),
    FLAG("-k", "DIR", "the kernel's folder under that (default: /boot/kernel)"),
    FLAG("-q", NULL, "show no statistics, and warn only of records that were not read"),
    FLAG("-v", NULL, "show the statistics that are zero too"),
    FLAG(EVENT_NAME, "OLD=NEW", "call an event, or an index, by the name NEW (repeatable)"),
    {0},
};

const struct option_group pmcstat_flags = {"Flags", flags};

ERROR_RESULT static struct weft_error *refuse(char flag) {
    if (strchr("Twf", flag))
        return error_usage("use 'weft report FILE' for the hottest functions, or 'weft tree FILE'",
                           "-%c belongs to pmcstat's live screen, which weft does not have", flag);
    if (strchr("OtpPsSNnUWECdlu", flag))
        return error_usage(
            "record with FreeBSD's own pmcstat -O FILE, or on Linux with 'weft record'",
            "-%c is for recording, and 'weft pmcstat' only reads logs", flag);
    return error_usage("see 'weft pmcstat --help'", "unknown flag '-%c'", flag);
}

/// Decimal, octal or hexadecimal, as in C. Gives where the number ends.
static bool scan_number(const char *text, uint32_t limit, uint32_t *ret, const char **end) {
    char *stop = NULL;
    errno = 0;
    unsigned long long number = strtoull(text, &stop, 0);
    *ret = (uint32_t)number;
    *end = stop;
    return *text >= '0' && *text <= '9' && !errno && number < limit;
}

static struct weft_error *parse_number(char flag, const char *text, uint32_t *ret) {
    const char *end = NULL;
    if (scan_number(text, NO_ID, ret, &end) && !*end && (flag != 'z' || *ret))
        return NULL;
    return error_usage(NULL, "-%c takes %s, not '%s'", flag,
                       flag == 'z' ? "a number of frames from 1" : "one thread id", text);
}

static struct weft_error *parse_cpus(struct arena *arena, const char *text, const bool **ret) {
    *ret = NULL;
    if (strcmp(text, "*") == 0)
        return NULL;
    bool *cpus = arena_alloc(arena, PMCSTAT_CPUS * sizeof *cpus);
    TRY_ALLOC(cpus);
    const char *at = text + strspn(text, ", \t");
    do {
        uint32_t cpu = 0;
        if (!scan_number(at, PMCSTAT_CPUS, &cpu, &at))
            return error_usage("give numbers, as in 0,2, or *", "-c cannot be '%s'", text);
        cpus[cpu] = true;
        at += strspn(at, ", \t");
    } while (*at);
    *ret = cpus;
    return NULL;
}

/// The last analysis wins, but only over others of its family.
static struct weft_error *choose_analysis(struct pmcstat_args *args, char flag, const char *path) {
    enum pmcstat_analysis before = args->options.analysis;
    args->options.analysis = (enum pmcstat_analysis)flag;
    args->result = path;
    if (before == PMCSTAT_NONE ||
        pmcstat_is_listing(before) == pmcstat_is_listing(args->options.analysis))
        return NULL;
    return error_usage("run it once for each", "-%c cannot be combined with -%c", flag,
                       (char)before);
}

static struct weft_error *set_value(struct arena *arena, struct pmcstat_args *args, char flag,
                                    const char *value) {
    static const char text_flags[] = "RMoDrk";
    struct pmcstat_options *options = &args->options;
    const char **const texts[] = {&args->log,         &args->map,     &args->dump,
                                  &options->gmon_dir, &options->root, &options->kernel_dir};
    if (!*value && flag != 'r') // No root is pmcstat's default.
        return error_usage(NULL, "-%c cannot be empty", flag);
    if (strchr(text_flags, flag)) {
        *texts[strchr(text_flags, flag) - text_flags] = value;
        return NULL;
    }
    if (flag == 'c')
        return parse_cpus(arena, value, &options->cpus);
    if (strchr("Liz", flag))
        return parse_number(flag, value, flag == 'z' ? &options->depth : &options->tid);
    return choose_analysis(args, flag, value);
}

static struct weft_error *set_switch(struct pmcstat_args *args, char flag) {
    args->verbosity += (flag == 'v') - (flag == 'q');
    args->options.wide_counters |= flag == 'e';
    args->options.by_address |= flag == 'I' || flag == 'A';
    return flag == 'g' ? choose_analysis(args, flag, NULL) : NULL;
}

static const struct cli_option *find_flag(char flag) {
    const struct cli_option *option = flags;
    while (option->name && (option->name[1] != flag || option->name[2]))
        option++;
    return option->name ? option : NULL;
}

/// Reads the flags that are joined in the word at `*index`, and the value of the last.
static struct weft_error *take_flags(struct invocation *invocation, size_t *index,
                                     struct pmcstat_args *args) {
    for (const char *flag = invocation->operands.items[*index] + 1; *flag; flag++) {
        const struct cli_option *option = find_flag(*flag);
        if (!option)
            return refuse(*flag);
        if (!option->value) {
            TRY(set_switch(args, *flag));
            continue;
        }
        if (!flag[1] && ++*index == invocation->operands.count)
            return error_usage(*flag == 'L' ? "'weft info FILE' lists a log's events" : NULL,
                               "-%c needs a value: -%c %s", *flag, *flag, option->value);
        return set_value(&invocation->arena, args, *flag,
                         flag[1] ? flag + 1 : invocation->operands.items[*index]);
    }
    return NULL;
}

struct weft_error *pmcstat_parse(struct invocation *invocation, struct pmcstat_args *ret) {
    size_t count = invocation->operands.count;
    const char **renames = arena_alloc(&invocation->arena, (count + 1) * sizeof *renames);
    TRY_ALLOC(renames);
    *ret = (struct pmcstat_args){
        .options = {.gmon_dir = ".", .event_names = renames, .tid = NO_ID, .depth = DEFAULT_DEPTH}};
    for (size_t i = 0; i < count; i++) {
        const char *word = invocation->operands.items[i];
        if (starts_with(word, EVENT_NAME "="))
            *renames++ = word + strlen(EVENT_NAME "=");
        else if (strcmp(word, EVENT_NAME) == 0)
            *renames++ = ++i < count ? invocation->operands.items[i] : "";
        else if (starts_with(word, "--"))
            return error_usage("see 'weft pmcstat --help'", "unknown option '%s'", word);
        else if (word[0] != '-' || !word[1])
            return error_usage("name a log with -R FILE; weft pmcstat runs no commands",
                               "unexpected operand '%s'", word);
        else
            TRY(take_flags(invocation, &i, ret));
    }
    ret->options.zero_statistics = ret->verbosity > 0;
    if (!ret->log)
        return error_usage("name one with -R FILE", "there is no log to read");
    if (ret->map && ret->options.analysis == PMCSTAT_NONE)
        return error_usage("add -g", "-M needs an analysis");
    return event_renames_check(ret->options.event_names);
}
