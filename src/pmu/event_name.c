#include "pmu/event_name.h"

#include "base/cursor.h"

#include <stdio.h>

/// Other spellings, after they have been made identifiers.
static const struct {
    const char *spelling, *common;
} aliases[] = {
    // perf and simpleperf
    {"cpu_cycles", "cycles"},
    {"branch_instructions", "branches"},
    {"faults", "page_faults"},
    {"page_fault", "page_faults"},
    {"cs", "context_switches"},
    {"migrations", "cpu_migrations"},
    {"idle_cycles_frontend", "stalled_cycles_frontend"},
    {"idle_cycles_backend", "stalled_cycles_backend"},
    // The vendors' names for the same events
    {"cpu_clk_unhalted_thread", "cycles"},
    {"cpu_clk_unhalted_thread_p", "cycles"},
    {"cpu_clk_unhalted_core", "cycles"},
    {"cpu_clk_unhalted_core_p", "cycles"},
    {"ls_not_halted_cyc", "cycles"},
    {"inst_retired", "instructions"},
    {"inst_retired_any", "instructions"},
    {"inst_retired_any_p", "instructions"},
    {"ex_ret_instr", "instructions"},
    {"br_inst_retired_all_branches", "branches"},
    {"br_misp_retired_all_branches", "branch_misses"},
    // FreeBSD
    {"instr_retired_any", "instructions"},
    {"instr_executed", "instructions"},
    {"fr_retired_x86_instructions", "instructions"},
    {"bu_cpu_clk_unhalted", "cycles"},
    {"clock_cycles", "cycles"},
    {"fr_retired_branches", "branches"},
    {"fr_retired_branches_mispredicted", "branch_misses"},
    {"page_fault_all", "page_faults"},
    // Windows
    {"totalcycles", "cycles"},
    {"unhaltedcorecycles", "cycles"},
    {"instructionretired", "instructions"},
    {"totalissues", "instructions"},
    {"branchinstructions", "branches"},
    {"branchmispredictions", "branch_misses"},
    {"cachemisses", "cache_misses"},
    {"llcmisses", "llc_misses"},
    {"llcreference", "llc_references"},
};

const struct event_ratio event_ratios[] = {
    {"ipc", "instructions", "cycles", 1, "instructions per cycle"},
    {"cache_miss_ratio", "cache_misses", "cache_references", 1, "cache misses per reference"},
    {"cache_mpki", "cache_misses", "instructions", 1000, "cache misses per 1000 instructions"},
    {"branch_miss_ratio", "branch_misses", "branches", 1, "mispredictions per branch"},
    {"branch_mpki", "branch_misses", "instructions", 1000, "mispredictions per 1000 instructions"},
    {"llc_miss_ratio", "llc_misses", "llc_references", 1, "last-level misses per reference"},
    {"llc_mpki", "llc_misses", "instructions", 1000, "last-level misses per 1000 instructions"},
    {"llc_load_miss_ratio", "llc_load_misses", "llc_loads", 1, "last-level misses per load"},
    {"llc_load_mpki", "llc_load_misses", "instructions", 1000,
     "last-level load misses per 1000 instructions"},
    {"l1_dcache_load_miss_ratio", "l1_dcache_load_misses", "l1_dcache_loads", 1,
     "L1 data misses per load"},
    {"l1_dcache_load_mpki", "l1_dcache_load_misses", "instructions", 1000,
     "L1 data load misses per 1000 instructions"},
    {"dtlb_load_miss_ratio", "dtlb_load_misses", "dtlb_loads", 1, "data TLB misses per load"},
    {0},
};

/// Appends text as words in lower case, joined by single underscores.
static void add_words(struct event_name *name, struct text text) {
    size_t length = strlen(name->common);
    bool gap = true;
    for (size_t i = 0; i < text.length && length + 3 < sizeof name->common; i++) {
        char c = text.data[i];
        if (c >= 'A' && c <= 'Z')
            c = (char)(c - 'A' + 'a');
        if ((c < 'a' || c > 'z') && !is_digit(c)) {
            gap = true;
            continue;
        }
        if (gap && length)
            name->common[length++] = '_';
        else if (!length && is_digit(c))
            name->common[length++] = 'e';
        name->common[length++] = c;
        gap = false;
    }
}

/// If `text` is perf's modifiers, notes the scope that they give.
static bool take_modifiers(struct event_name *name, struct text text) {
    if (!text.length || strspn(text.data, "ukhpPGHSDIWebRX") < text.length)
        return false;
    size_t length = 0;
    for (const char *letter = "ukh"; *letter; letter++) {
        if (memchr(text.data, *letter, text.length))
            name->scope[length++] = *letter;
    }
    name->scope[starts_with(name->scope, "uk") ? 0 : length] = '\0';
    return true;
}

/// Splits off what follows the first `separator`, which is empty if there is none.
static struct text split(struct text *text, char separator) {
    const char *at = memchr(text->data, separator, text->length);
    if (!at)
        return (struct text){"", 0};
    struct text rest = {at + 1, text->length - (size_t)(at + 1 - text->data)};
    text->length = (size_t)(at - text->data);
    return rest;
}

/// "EVENT", "EVENT:MODIFIERS" or "SYSTEM:TRACEPOINT".
static void add_event(struct event_name *name, struct text text) {
    struct text rest = split(&text, ':');
    while (rest.length) {
        struct text part = rest;
        rest = split(&part, ':');
        if (take_modifiers(name, part) || memchr(part.data, '=', part.length))
            continue;
        // "sched:sched_switch" need not say "sched" twice.
        if (part.length <= text.length || memcmp(part.data, text.data, text.length) != 0)
            add_words(name, text);
        text = part;
    }
    add_words(name, text);
}

static bool is_core_pmu(struct text pmu) {
    return text_starts_with(pmu, "cpu_") || text_starts_with(pmu, "armv") ||
           text_starts_with(pmu, "apple_");
}

/// "PMU/EVENT,TERMS/MODIFIERS", "PMU/TERMS/" or "EVENT/TERMS/".
static void add_slashed(struct event_name *name, struct text head, struct text terms) {
    struct text tail = split(&terms, '/');
    if (!take_modifiers(name, tail))
        take_modifiers(name, split(&tail, ':'));
    struct text first = terms;
    split(&first, ',');
    bool has_event = first.length && !memchr(first.data, '=', first.length);
    bool is_raw = text_starts_with(first, "event=") || text_starts_with(first, "config=");
    if (!has_event && !is_raw) {
        add_event(name, head);
        return;
    }
    if (is_core_pmu(head))
        (void)snprintf(name->core_kind, sizeof name->core_kind, "%.*s",
                       (int)MIN(head.length, sizeof name->core_kind - 1),
                       head.data + head.length - MIN(head.length, sizeof name->core_kind - 1));
    else if (!text_is(head, "cpu"))
        add_words(name, head);
    add_event(name, has_event ? first : terms);
}

struct event_name event_name_parse(const char *spelling) {
    struct event_name name = {0};
    struct text head = text_of(spelling);
    if (text_starts_with(head, "hw-") || text_starts_with(head, "sw-")) // hiperf's prefixes
        head = text_of(spelling + 3);
    struct text terms = split(&head, '/');
    if (terms.length)
        add_slashed(&name, head, terms);
    else
        add_event(&name, head);

    const char *common = name.common[0] ? NULL : "event";
    for (size_t i = 0; i < COUNT_OF(aliases) && !common; i++) {
        if (strcmp(name.common, aliases[i].spelling) == 0)
            common = aliases[i].common;
    }
    if (common)
        (void)snprintf(name.common, sizeof name.common, "%s", common);
    return name;
}

struct weft_error *event_renames_check(const char *const *renames) {
    for (; renames && *renames; renames++) {
        const char *equals = strrchr(*renames, '=');
        if (!equals || equals == *renames || !equals[1])
            return error_usage("write it as OLD=NEW", "--event-name cannot be '%s'", *renames);
    }
    return NULL;
}

size_t event_rename_find(const char *const *renames, const char *const *names, size_t count,
                         const char **ret) {
    struct event_name parsed = event_name_parse(names[count - 1]);
    *ret = NULL;
    for (size_t index = 0; renames && renames[index]; index++) {
        for (size_t i = 0; i <= count; i++) {
            const char *old = i < count ? names[i] : parsed.common;
            if (starts_with(renames[index], old) && renames[index][strlen(old)] == '=') {
                *ret = renames[index] + strlen(old) + 1;
                return index;
            }
        }
    }
    return 0;
}

bool event_is_clock(const char *common) {
    return !strcmp(common, "cpu_clock") || !strcmp(common, "task_clock") ||
           !strcmp(common, "timer") || !strcmp(common, "duration_time") ||
           !strcmp(common, "user_time") || !strcmp(common, "system_time");
}
