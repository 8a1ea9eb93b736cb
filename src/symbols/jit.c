#include "symbols/jit.h"

#include "base/bisect.h"
#include "base/file.h"
#include "symbols/candidates.h"
#include "symbols/elf_file.h"
#include "symbols/jit_code.h"
#include "symbols/range_index.h"

#include <fcntl.h>
#include <inttypes.h>
#include <time.h>
#include <unistd.h>

struct jit_module {
    struct jit_code code;
    struct range_index index; ///< Of `code.functions`. A generation is an id in it, plus one.
};

static const struct jit_function *function_at(const struct module_symbols *module, uint64_t offset,
                                              uint32_t generation) {
    const struct jit_module *jit = module->data;
    uint32_t id = range_index_find(&jit->index, offset, generation ? generation : NO_ID);
    return id == NO_ID ? NULL : &jit->code.functions.items[id];
}

static uint32_t find_generation(const struct module_symbols *module, uint64_t offset,
                                uint64_t time_ns) {
    const struct jit_module *jit = module->data;
    if (!jit->code.timed)
        return 0;
    size_t loaded =
        BISECT(i, 0, jit->code.functions.count, jit->code.functions.items[i].time_ns <= time_ns);
    uint32_t id = range_index_find(&jit->index, offset, (uint32_t)loaded);
    return id == range_index_find(&jit->index, offset, NO_ID) ? 0 : id + 1;
}

static struct weft_error *find_places(struct module_symbols *module, const struct code_query *query,
                                      struct code_places *ret) {
    const struct jit_module *jit = module->data;
    const struct jit_function *function = function_at(module, query->offset, query->generation);
    if (!function)
        return NULL;
    TRY(module_add_place(module, function->name, NULL, ret));
    for (size_t i = 0; query->lines && i < function->line_count; i++) {
        const struct jit_line *line = &jit->code.lines.items[function->first_line + i];
        if (line->offset > query->offset - function->start)
            break;
        ret->items[0].file = line->file;
        ret->items[0].line = line->line;
    }
    return NULL;
}

static struct weft_error *find_extent(struct module_symbols *module, uint64_t offset,
                                      struct code_extent *ret) {
    const struct jit_function *function = function_at(module, offset, 0);
    if (function)
        ret->parts[ret->count++] =
            (struct code_range){function->start, function->start + function->size};
    return NULL;
}

static struct cursor find_code(const struct module_symbols *module, uint64_t offset) {
    const struct jit_function *function = function_at(module, offset, 0);
    if (!function || !function->code)
        return cursor_over(NULL, 0, false);
    return cursor_from(cursor_over(function->code, function->size, false),
                       offset - function->start);
}

static void destroy(void *data) {
    struct jit_module *jit = data;
    if (!jit)
        return;
    jit_code_free(&jit->code);
    range_index_free(&jit->index);
    free(jit);
}

static void jit_cleanup(struct jit_module **jit) {
    destroy(*jit);
}

static const struct symbol_backend jit_backend = {.find = find_places,
                                                  .generation = find_generation,
                                                  .extent = find_extent,
                                                  .code = find_code,
                                                  .destroy = destroy};

/// Process ids are reused, and anyone can write to /tmp. Returns why the file that lies where the
/// traced process wrote its own is not to be trusted, or NULL.
static const char *objection_to(int fd, const struct symbol_search *search) {
    const int64_t grace_seconds = 600; // A JVM writes its map when asked, after the recording.
    struct statx status;
    struct timespec uptime;
    if (is_other_host(search))
        return "the trace comes from another machine";
    if (statx(fd, "", AT_EMPTY_PATH, STATX_UID | STATX_MTIME | STATX_BTIME, &status) != 0)
        return "its age and owner are unknown";
    if (geteuid() != 0 && status.stx_uid != 0 && status.stx_uid != geteuid())
        return "it belongs to another user";
    if (!search->recorded_at || clock_gettime(CLOCK_BOOTTIME, &uptime) != 0)
        return NULL;
    int64_t recorded = (int64_t)MIN(search->recorded_at, INT64_MAX / 2);
    int64_t booted = time(NULL) - uptime.tv_sec;
    if ((status.stx_mask & STATX_BTIME) && status.stx_btime.tv_sec > recorded + grace_seconds)
        return "it was made long after the recording";
    if (status.stx_mtime.tv_sec < booted && booted < recorded)
        return "it is left over from an earlier boot";
    return NULL;
}

static struct weft_error *try_file(struct module_symbols *module, const struct candidate *candidate,
                                   bool is_dump) {
    uint64_t size = 0;
    AUTO(fd_cleanup)
    int fd = candidate->claim == CLAIM_NONE ? -1 : file_open_regular(candidate->path, &size);
    if (fd < 0 || size == 0)
        return NULL;
    const char *objection =
        candidate->claim == CLAIM_SAME_PATH ? objection_to(fd, module->search) : NULL;
    if (objection)
        return module_report(module, SYMBOLS_MISMATCHED, candidate->path,
                             "put the traced process's file beside the trace", "not used, since %s",
                             objection);

    AUTO(jit_cleanup) struct jit_module *jit = calloc(1, sizeof *jit);
    TRY_ALLOC(jit);
    TRY(is_dump ? jit_read_dump(fd, size, &jit->code) : jit_read_map(fd, &jit->code));
    for (size_t i = 0; i < MIN(jit->code.functions.count, NO_ID - 1); i++) {
        const struct jit_function *function = &jit->code.functions.items[i];
        TRY_ALLOC(range_index_add(&jit->index, function->start, function->start + function->size,
                                  (uint32_t)i));
    }
    range_index_finish(&jit->index);

    bool corrupt = jit->code.corrupt || (!is_dump && !jit->code.functions.count);
    size_t count = jit->code.functions.count;
    if (count) {
        TRY_ALLOC(module->file = strpool_intern(&module->strings, text_of(candidate->path)));
        module->machine = machine_from_elf(jit->code.machine);
        module_attach(module, &jit_backend, TAKE(jit));
    }
    if (!corrupt)
        return NULL;
    return module_report(module, SYMBOLS_CORRUPT, candidate->path,
                         "copy it from the traced machine again",
                         "it is corrupt after %zu functions", count);
}

static struct weft_error *try_path(struct module_symbols *module, const char *path, bool is_dump) {
    AUTO(candidates_free) struct candidates candidates = {0};
    if (module->search->trace_dir)
        candidates_add(&candidates, CLAIM_USER, "%s/%s", module->search->trace_dir,
                       path_base(path));
    candidates_add_path(&candidates, module->search, path, CLAIM_SAME_PATH);
    TRY_ALLOC(!candidates.failed);
    for (size_t i = 0; i < candidates.list.count && !module->backend; i++)
        TRY(try_file(module, &candidates.list.items[i], is_dump));
    return NULL;
}

struct weft_error *jit_open(struct module_symbols *module) {
    const char *map =
        arena_printf(&module->strings.arena, "/tmp/perf-%" PRIu32 ".map", module->identity->pid);
    TRY_ALLOC(map);
    const char *dump = module->identity->jitdump;
    if (dump)
        TRY(try_path(module, dump, true));
    TRY(try_path(module, map, false));
    if (module->backend)
        return NULL;
    return module_report(module, SYMBOLS_MISSING, dump ? dump : map,
                         "have the runtime write it (node --perf-basic-prof, python -X perf, java "
                         "-XX:+DumpPerfMapAtExit) and keep it beside the trace",
                         "not found, so generated code has no names");
}
