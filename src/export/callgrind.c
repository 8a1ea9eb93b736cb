/// Callgrind's profile format: for each function, the costs of its lines and of its calls.
///
/// Readers take a function's total from the calls into it. So every stack starts at a function
/// that stands for its thread, and only the outermost call of a recursion is charged.
#include "analysis/event_columns.h"
#include "export/formats.h"
#include "export/names.h"
#include "export/outstream.h"
#include "export/stack_sums.h"
#include "table/cell.h"
#include "table/number.h"

/// A function as readers tell them apart. Its fields are names.
struct routine {
    uint32_t name, file, module;
};

/// A line of a routine.
struct site {
    uint32_t routine, file, line;
};

/// What was spent at a site: by itself, or in its calls of one routine.
struct cost {
    struct site site;
    uint32_t callee; ///< NO_ID for the site itself.
    uint32_t index;  ///< Into the values, which stay in place when costs are sorted.
};

/// The kinds of names, each of which is spelled out once and then goes by its number.
enum kind {
    MODULE = 1 << 0,
    SOURCE = 1 << 1,
    FUNCTION = 1 << 2,
};

struct callgrind {
    struct export_job *job;
    struct outstream stream;
    struct names names;
    struct stack_sums sums;
    struct map routine_ids, site_ids, cost_ids;
    VEC(struct routine) routines;
    VEC(struct site) sites;
    struct series site_of_place, site_of_thread;
    VEC(size_t) last_rows; ///< By routine, the last row in whose stack it was, plus one.
    VEC(struct cost) costs;
    VEC(uint64_t) values; ///< By cost and measure.
    struct steps steps;
    uint8_t *spelled; ///< By name, bits of enum kind.
};

static void callgrind_free(struct callgrind *c) {
    outstream_free(&c->stream);
    names_free(&c->names);
    stack_sums_free(&c->sums);
    map_free(&c->routine_ids);
    map_free(&c->site_ids);
    map_free(&c->cost_ids);
    vec_free(&c->routines);
    vec_free(&c->sites);
    series_free(&c->site_of_place);
    series_free(&c->site_of_thread);
    vec_free(&c->last_rows);
    vec_free(&c->costs);
    vec_free(&c->values);
    steps_free(&c->steps);
    free(c->spelled);
}

// Adding up --------------------------------------------------------------------------------------

static uint32_t path_name(struct callgrind *c, const char *path) {
    return names_add(&c->names, path && *path ? path : "???"); // Callgrind's word for unknown.
}

static struct weft_error *find_site(struct callgrind *c, struct routine routine, uint32_t file,
                                    uint32_t line, uint32_t *ret) {
    uint32_t id =
        map_intern(&c->routine_ids, key_of_pair(routine.name, routine.file), routine.module);
    TRY_ALLOC(id != NO_ID && (id < c->routines.count || vec_push(&c->routines, routine)) &&
              vec_extend(&c->last_rows, c->routines.count));
    *ret = map_intern(&c->site_ids, key_of_pair(id, file), line);
    TRY_ALLOC(*ret != NO_ID &&
              (*ret < c->sites.count || vec_push(&c->sites, (struct site){id, file, line})));
    return NULL;
}

static struct weft_error *find_place_site(struct callgrind *c, uint32_t id, uint32_t *ret) {
    *ret = series_id(&c->site_of_place, id);
    if (*ret != NO_ID)
        return NULL;
    const struct code *code = &c->job->trace->code;
    const struct place *place = &code->places.items[id];
    const struct function *function = &code->functions.items[place->function];
    struct routine routine = {.name = names_of_function(&c->names, code, place->function)};
    routine.file = path_name(c, function->file);
    routine.module = path_name(
        c, function->module == NO_ID ? NULL : code->modules.items[function->module]->identity.path);
    uint32_t file = place->file ? path_name(c, place->file) : routine.file;
    TRY(find_site(c, routine, file, place->line, ret));
    TRY_ALLOC(series_set(&c->site_of_place, id, *ret));
    return NULL;
}

static struct weft_error *find_thread_site(struct callgrind *c, uint32_t thread, uint32_t *ret) {
    *ret = series_id(&c->site_of_thread, thread);
    if (*ret != NO_ID)
        return NULL;
    AUTO(strbuf_free) struct strbuf name = {0};
    strbuf_printf(&name, "[thread %s]",
                  names_text(&c->names, names_of_thread(&c->names, c->job->trace, thread)));
    uint32_t unknown = path_name(c, NULL);
    TRY(find_site(c, (struct routine){names_add(&c->names, name.data), unknown, unknown}, unknown,
                  0, ret));
    TRY_ALLOC(!name.failed && series_set(&c->site_of_thread, thread, *ret));
    return NULL;
}

static void add_values(const struct callgrind *c, uint64_t *sums, size_t row) {
    const uint64_t *values = stack_sums_values(&c->sums, row);
    for (size_t i = 0; i < c->sums.measures.count; i++)
        sums[i] = add_known(sums[i], values[i]);
}

static struct weft_error *charge(struct callgrind *c, uint32_t site, uint32_t callee, size_t row) {
    size_t width = c->sums.measures.count;
    uint32_t index = map_intern(&c->cost_ids, site, callee);
    if (index >= c->costs.count) {
        TRY(check_table_size(c->costs.count + 1, width / 2));
        TRY_ALLOC(index != NO_ID &&
                  vec_push(&c->costs, (struct cost){c->sites.items[site], callee, index}) &&
                  vec_extend(&c->values, c->costs.count * width));
    }
    add_values(c, &c->values.items[index * width], row);
    return NULL;
}

static struct weft_error *add_row(struct callgrind *c, size_t row) {
    uint32_t site = NO_ID;
    TRY(find_thread_site(c, c->sums.rows.items[row].thread, &site));
    stack_sums_look_ahead(&c->sums, &c->job->trace->code, row);
    TRY_ALLOC(steps_read(&c->steps, &c->job->trace->code, c->sums.rows.items[row].stack, NO_ID));
    for (size_t i = c->steps.list.count; i-- > 0;) {
        uint32_t caller = site;
        TRY(find_place_site(c, c->steps.list.items[i].place, &site));
        uint32_t callee = c->sites.items[site].routine;
        if (c->last_rows.items[callee] != row + 1)
            TRY(charge(c, caller, callee, row));
        c->last_rows.items[callee] = row + 1;
    }
    return charge(c, site, NO_ID, row);
}

// Writing ----------------------------------------------------------------------------------------

static void write_name(struct callgrind *c, const char *key, enum kind kind, uint32_t name) {
    struct strbuf *out = &c->stream.bytes;
    strbuf_add(out, key);
    strbuf_add(out, "=(");
    number_add(out, cell_uint(name));
    strbuf_add_char(out, ')');
    if (!(c->spelled[name] & kind)) {
        strbuf_add_char(out, ' ');
        strbuf_add(out, names_text(&c->names, name));
    }
    c->spelled[name] |= (uint8_t)kind;
    strbuf_add_char(out, '\n');
}

static void write_values(struct callgrind *c, const uint64_t *values) {
    for (size_t i = 0; i < c->sums.measures.count; i++) {
        strbuf_add_char(&c->stream.bytes, ' ');
        number_add(&c->stream.bytes, cell_uint(values[i]));
    }
    strbuf_add_char(&c->stream.bytes, '\n');
}

static struct weft_error *write_header(struct callgrind *c) {
    struct strbuf *out = &c->stream.bytes;
    const struct machine *machine = &c->job->trace->machine;
    const char *command = machine->target ? machine->target : machine->command_line;
    strbuf_add(out, "# callgrind format\nversion: 1\ncreator: weft " WEFT_VERSION "\n");
    if (command && *command)
        strbuf_printf(out, "cmd: %s\n", names_text(&c->names, names_add(&c->names, command)));
    strbuf_add(out, "positions: line\nevents:");
    size_t width = c->sums.measures.count;
    for (size_t i = 0; i < width; i++)
        strbuf_printf(out, " %s", c->sums.measures.items[i].name);

    AUTO_FREE uint64_t *totals = array_new(width, sizeof *totals);
    TRY_ALLOC(totals);
    for (size_t row = 0; row < c->sums.rows.count; row++)
        add_values(c, totals, row);
    strbuf_add(out, "\nsummary:");
    write_values(c, totals);
    return NULL;
}

static void write_call(struct callgrind *c, const struct cost *cost, const uint64_t *values) {
    const struct routine *callee = &c->routines.items[cost->callee];
    write_name(c, "cob", MODULE, callee->module);
    write_name(c, "cfi", SOURCE, callee->file);
    write_name(c, "cfn", FUNCTION, callee->name);
    // The format needs a number of calls, which samples do not tell. Theirs stands in for it.
    uint64_t samples = 0;
    for (size_t i = 0; i < c->sums.measures.count; i++)
        samples += c->sums.measures.items[i].counts_samples ? values[i] : 0;
    strbuf_add(&c->stream.bytes, "calls=");
    number_add(&c->stream.bytes, cell_uint(samples));
    strbuf_add(&c->stream.bytes, " 0\n");
}

/// `last` is the site of the previous cost.
static void write_cost(struct callgrind *c, const struct cost *cost, struct site last) {
    if (cost->site.routine != last.routine) {
        const struct routine *routine = &c->routines.items[cost->site.routine];
        strbuf_add_char(&c->stream.bytes, '\n');
        write_name(c, "ob", MODULE, routine->module);
        write_name(c, "fl", SOURCE, routine->file);
        write_name(c, "fn", FUNCTION, routine->name);
        last.file = routine->file;
    }
    if (cost->site.file != last.file)
        write_name(c, "fi", SOURCE, cost->site.file);
    const uint64_t *values = &c->values.items[cost->index * c->sums.measures.count];
    if (cost->callee != NO_ID)
        write_call(c, cost, values);
    number_add(&c->stream.bytes, cell_uint(cost->site.line));
    write_values(c, values);
}

static int compare_costs(const void *left, const void *right) {
    const struct cost *a = left;
    const struct cost *b = right;
    int order = COMPARE(key_of_pair(a->site.routine, a->site.file),
                        key_of_pair(b->site.routine, b->site.file));
    return order ? order
                 : COMPARE(key_of_pair(a->site.line, a->callee + 1),
                           key_of_pair(b->site.line, b->callee + 1));
}

static struct weft_error *write_callgrind(struct export_job *job) {
    AUTO(callgrind_free) struct callgrind c = {.job = job};
    TRY(stack_sums_init(&c.sums, job, WALK_ALL_EVENTS));
    for (size_t row = 0; row < c.sums.rows.count; row++) {
        TRY(export_progress(job, "adding up calls", row, c.sums.rows.count));
        TRY(add_row(&c, row));
    }
    vec_sort(&c.costs, compare_costs);

    TRY(outstream_open(&c.stream, job, false));
    TRY(write_header(&c));
    TRY_ALLOC(!c.names.failed && (c.spelled = array_new(names_count(&c.names), sizeof *c.spelled)));
    struct site last = {.routine = NO_ID};
    for (size_t i = 0; i < c.costs.count; i++) {
        write_cost(&c, &c.costs.items[i], last);
        last = c.costs.items[i].site;
        TRY(outstream_step(&c.stream, i, c.costs.count));
    }
    return outstream_finish(&c.stream);
}

const struct export_format callgrind_export = {
    .name = "callgrind",
    .ending = ".callgrind",
    .patterns = (const char *const[]){"callgrind.out*", NULL},
    .has_waits = true,
    .write = write_callgrind,
};
