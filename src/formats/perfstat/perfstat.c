/// Turns each count that perf stat printed into a tally.
#include "formats/perfstat/perfstat.h"

#include "formats/perfstat/line.h"

#define RUN_HEADING "# started on"
#define REPORT_HEADING "Performance counter stats for"
#define JSON_KEY "\"counter-value\""

enum {
    LONGEST_FOLDED = 256,
    LARGEST_FILE = 1 << 30,
    SECOND_DIGITS = 9,
    MILLISECOND_DIGITS = 6,
    PERCENT_DIGITS = 2,
    ALL_THE_TIME = 10000, ///< In hundredths of a percent.
};

struct stat_reader {
    const struct input *input;
    struct builder *builder;
    struct text file;
    struct map counters; ///< (name, repetition) to counter.
    struct map owners;   ///< Numbers the threads, CPUs and other places.
    struct map repeats;  ///< (name, owner) to how often it was counted in this interval.
    uint64_t run_start;  ///< With --append, each run's times follow those of the one before.
    uint64_t start, end; ///< Of the interval.
    uint32_t run;
    bool has_intervals; ///< In this run.
    bool has_counts, has_cgroups;
    size_t skipped;
    const char *first_skipped;
};

static void reader_free(struct stat_reader *r) {
    map_free(&r->counters);
    map_free(&r->owners);
    map_free(&r->repeats);
}

static bool contains(struct text text, const char *part) {
    return memmem(text.data, text.length, part, strlen(part)) != NULL;
}

static struct text without_mark(struct text text) {
    return text_after(text, text_starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
}

static struct text next_line(struct text *rest) {
    struct text line = {rest->data, 0};
    while (line.length < rest->length && line.data[line.length] != '\n' &&
           line.data[line.length] != '\r')
        line.length++;
    *rest = text_after(*rest, MIN(line.length + 1, rest->length));
    return line;
}

static void skip_line(struct stat_reader *r, struct text text) {
    if (!r->skipped++)
        r->first_skipped = text.data;
}

static void start_run(struct stat_reader *r) {
    map_free(&r->repeats);
    r->run_start = r->end;
    r->run += r->has_counts;
    r->has_intervals = false;
}

static void enter_interval(struct stat_reader *r, uint64_t time) {
    if (add_known(r->run_start, time) < r->end)
        start_run(r);
    time = add_known(r->run_start, time);
    if (time != r->end) {
        map_free(&r->repeats);
        r->start = r->end;
        r->end = time;
    }
    r->has_intervals = true;
    builder_note_time(r->builder, r->start);
    builder_note_time(r->builder, r->end);
}

static uint32_t thread_of(struct stat_reader *r, struct text name) {
    const char *dash = name.length ? memrchr(name.data, '-', name.length) : NULL;
    size_t length = dash ? (size_t)(dash - name.data) : 0;
    uint64_t tid = dash ? stat_number_parse(text_after(name, length + 1), 0, false).value : UNKNOWN;
    tid = tid < NO_ID ? tid : UNKNOWN;
    bool is_new = tid != UNKNOWN && builder_find_thread(r->builder, tid) == NO_ID;
    uint32_t thread = builder_thread(r->builder, (struct task){UNKNOWN, tid});
    if (is_new)
        builder_rename(r->builder, UNKNOWN, thread, (struct text){name.data, length});
    return thread;
}

/// The name, with the PMU that some releases print after it ("slots [cpu_core]") in its place.
static const char *spelling_of(struct stat_reader *r, const char *name) {
    const char *bracket = strstr(name, " [");
    if (!bracket || !ends_with(name, "]"))
        return name;
    return arena_printf(&builder_trace(r->builder)->arena, "%.*s/%.*s/",
                        (int)(strlen(bracket) - strlen(" []")), bracket + 2, (int)(bracket - name),
                        name);
}

/// What tells events apart. perf's metrics spell in capitals what its users do not.
static uintptr_t key_of_event(struct stat_reader *r, struct text name) {
    char lower[LONGEST_FOLDED];
    if (name.length > sizeof lower)
        return (uintptr_t)builder_string(r->builder, name);
    for (size_t i = 0; i < name.length; i++)
        lower[i] = (char)(is_letter(name.data[i]) ? name.data[i] | ('a' - 'A') : name.data[i]);
    return (uintptr_t)builder_string(r->builder, (struct text){lower, name.length});
}

/// perf prints an event once for each group that it is in. Adding those up would count it twice,
/// so each repetition is a counter of its own.
static struct weft_error *find_counter(struct stat_reader *r, const struct stat_line *line,
                                       struct tally *tally) {
    uintptr_t key = key_of_event(r, line->event);
    uint32_t owner = map_intern(&r->owners, key_of_pair(tally->thread, tally->cpu), NO_ID);
    const struct text parts[] = {line->place, line->cgroup};
    for (size_t i = 0; i < COUNT_OF(parts) && owner != NO_ID; i++) {
        if (parts[i].length)
            owner = map_intern(&r->owners, (uintptr_t)builder_string(r->builder, parts[i]), owner);
    }
    TRY_ALLOC(owner != NO_ID);
    uint32_t repeat = map_get(&r->repeats, key, owner) + 1;
    if (tally->value != UNKNOWN)
        TRY_ALLOC(map_put(&r->repeats, key, owner, repeat));
    else
        repeat = 0;

    tally->counter = map_get(&r->counters, key, repeat);
    if (tally->counter != NO_ID)
        return NULL;
    const char *name = builder_string(r->builder, line->event);
    const char *spelling = spelling_of(r, name);
    TRY_ALLOC(spelling);
    tally->counter = builder_add_counter(r->builder, name, spelling);
    TRY_ALLOC(tally->counter != NO_ID && map_put(&r->counters, key, repeat, tally->counter));
    return NULL;
}

/// `text` is what the line was parsed from.
static struct weft_error *add_count(struct stat_reader *r, struct text text,
                                    const struct stat_line *line) {
    struct stat_number count = stat_number_parse(
        line->value, is_milliseconds(line->unit) ? MILLISECOND_DIGITS : 0, !line->unit.length);
    uint64_t time = stat_number_parse(line->time, SECOND_DIGITS, false).value;
    uint64_t cpu = stat_number_parse(line->cpu, 0, false).value;
    if ((count.value == UNKNOWN && !is_uncounted(line->value)) ||
        (line->time.length && time == UNKNOWN) || (line->cpu.length && cpu >= NO_ID)) {
        skip_line(r, text);
        return NULL;
    }
    if (time != UNKNOWN)
        enter_interval(r, time);
    else if (r->has_intervals) // The summary only repeats them.
        return NULL;

    bool scaled = stat_number_parse(line->running, PERCENT_DIGITS, false).value < ALL_THE_TIME;
    struct tally tally = {.start = time == UNKNOWN ? UNKNOWN : r->start,
                          .end = time == UNKNOWN ? UNKNOWN : r->end,
                          .value = count.value,
                          .thread = thread_of(r, line->thread),
                          .cpu = (uint32_t)cpu,
                          .quality = scaled || count.rounded ? QUALITY_ESTIMATED : QUALITY_EXACT,
                          .run = r->run};
    TRY(find_counter(r, line, &tally));
    builder_add_tally(r->builder, &tally);
    // Only --per-thread leaves out the lines that would say 0.
    builder_trace(r->builder)->counters.items[tally.counter].has_gaps |=
        tally.value == UNKNOWN || !line->thread.length;
    r->has_counts = true;
    r->has_cgroups |= line->cgroup.length > 0;
    return builder_progress(r->builder, (uint64_t)(text.data - r->file.data), r->file.length);
}

static struct weft_error *read_csv(struct stat_reader *r) {
    struct csv_layout layout = {0};
    for (struct text rest = without_mark(r->file); rest.length;) {
        struct text text = next_line(&rest);
        if (text_starts_with(text, RUN_HEADING))
            start_run(r);
        if (!text.length || text.data[0] == '#' || text_starts_with(text, "\"#"))
            continue;
        struct stat_line line;
        enum line_kind kind = stat_csv_parse(text, &layout, &line);
        if (kind == LINE_COUNT)
            TRY(add_count(r, text, &line));
        else if (kind == LINE_OTHER)
            skip_line(r, text);
    }
    return NULL;
}

static struct weft_error *read_json(struct stat_reader *r) {
    for (struct text rest = r->file; rest.length;) {
        const char *before = rest.data;
        struct text text = stat_json_next(&rest);
        if (!text.length)
            break;
        if (contains((struct text){before, (size_t)(text.data - before)}, RUN_HEADING))
            start_run(r);
        AUTO(stat_json_cleanup) struct json_object *object = NULL;
        struct stat_line line;
        enum line_kind kind = LINE_OTHER;
        TRY(stat_json_parse(text, &object, &kind, &line));
        if (kind == LINE_COUNT)
            TRY(add_count(r, text, &line));
        else if (kind == LINE_OTHER)
            skip_line(r, text);
    }
    return NULL;
}

static struct weft_error *warn(struct stat_reader *r) {
    struct error_context context = {.file = r->input->path};
    if (r->has_cgroups)
        TRY(builder_warn(r->builder, error_create(WEFT_ERROR_INEXACT, &context,
                                                  "the counts of all cgroups are added up, so "
                                                  "nested ones count twice")));
    if (!r->skipped)
        return NULL;
    size_t number = 1;
    for (const char *at = r->file.data; at < r->first_skipped; at++)
        number += *at == '\n';
    context.has_offset = true;
    context.offset = (uint64_t)(r->first_skipped - r->file.data);
    context.remedy = "'perf stat -o FILE' keeps the counts apart from other output";
    return builder_damage(r->builder,
                          error_create(WEFT_ERROR_DAMAGED, &context,
                                       "line %zu is not a count of perf stat (%zu such in all)",
                                       number, r->skipped));
}

static struct text head_of(const struct input *input) {
    return (struct text){(const char *)input->head, input->head_size};
}

static struct weft_error *read_trace(const struct input *input, struct builder *builder) {
    struct error_context context = {.file = input->path};
    if (input->size > LARGEST_FILE)
        return error_create(WEFT_ERROR_LIMIT, &context, "perf stat's text is larger than 1 GiB");
    AUTO_FREE uint8_t *data = NULL;
    size_t size = 0;
    TRY(input_load(input, 0, input->size, &data, &size));
    AUTO(reader_free) struct stat_reader r = {input, builder, {(const char *)data, size}};

    bool is_json = contains(head_of(input), JSON_KEY);
    builder_trace(builder)->machine.system = "Linux";
    builder_trace(builder)->variant = is_json ? "JSON" : "CSV";
    if (!contains(head_of(input), REPORT_HEADING))
        TRY(is_json ? read_json(&r) : read_csv(&r));
    // Each run may have had other events, and a damaged line may have been any count.
    for (size_t i = 0; (r.run || r.skipped) && i < builder_trace(builder)->counters.count; i++)
        builder_trace(builder)->counters.items[i].has_gaps = true;
    if (r.has_counts)
        return warn(&r);
    context.remedy = "run perf stat with -x, or -j, and without --metric-only";
    return error_create(WEFT_ERROR_UNSUPPORTED, &context,
                        "this output of perf stat has no counts in a layout that weft reads");
}

static bool recognise(const struct input *input) {
    struct text head = without_mark(head_of(input));
    if (input->is_folder || memchr(head.data, '\0', head.length))
        return false;
    if (text_starts_with(head, RUN_HEADING) || contains(head, REPORT_HEADING) ||
        contains(head, JSON_KEY))
        return true;
    struct csv_layout layout = {0};
    struct stat_line line;
    for (bool first = true; head.length; first = false) {
        // Three fields alone could be anything, if they are in the middle of other text.
        if (stat_csv_parse(next_line(&head), &layout, &line) == LINE_COUNT)
            return first || layout.has_running;
    }
    return false;
}

const struct format perfstat_format = {
    .name = "perf-stat",
    .title = "the text of perf stat -x or -j",
    .advice = {.for_switches = "perf stat only counts; record with 'weft record'",
               .for_samples = "perf stat only counts; record with 'weft record'",
               .for_stacks = "perf stat only counts; record with 'weft record'",
               .for_counters = "name the events with 'perf stat -e'",
               .for_wakeups = "perf stat only counts; record with 'weft record'"},
    .recognise = recognise,
    .read = read_trace,
};
