#include "lookup.h"

#include "base/strbuf.h"

struct opened {
    struct opened *next;
    struct module_identity identity;
    struct symbol_search search;
    struct module_symbols *module;
};

static struct opened *all_opened;

static void close_all(void) {
    while (all_opened) {
        AUTO_FREE struct opened *opened = all_opened;
        all_opened = opened->next;
        symbols_close(opened->module);
        symbol_cache_destroy(opened->search.cache);
    }
}

struct module_symbols *open_module(struct module_identity identity, struct symbol_search search) {
    assert_int_equal(setenv("PERF_BUILDID_DIR", scratch_path("perf-cache"), 1), 0);
    if (!all_opened)
        assert_int_equal(atexit(close_all), 0);
    struct opened *opened = malloc(sizeof *opened);
    if (!opened)
        abort();
    *opened = (struct opened){.next = all_opened, .identity = identity, .search = search};
    all_opened = opened;
    assert_ok(symbol_cache_create(&opened->search.cache));
    assert_ok(symbols_open(&opened->identity, &opened->search, &opened->module));
    return opened->module;
}

struct module_symbols *open_file(const char *name) {
    return open_module((struct module_identity){.path = scratch_path("%s", name)},
                       (struct symbol_search){0});
}

struct build_id id_of(const char *name) {
    const char *hex = run("readelf -n %s | sed -n 's/.*Build ID: //p'", name);
    struct build_id id = {0};
    for (; hex[0] && hex[1]; hex += 2)
        id.bytes[id.size++] = (uint8_t)strtoul((char[]){hex[0], hex[1], '\0'}, NULL, 16);
    assert_int_not_equal(id.size, 0);
    return id;
}

uint64_t address_of(const char *name, const char *symbol) {
    const char *hex = run("llvm-nm %s | awk '$3 == \"%s\" { print $1 }'", name, symbol);
    if (!*hex)
        fail_msg("%s has no symbol %s", name, symbol);
    return strtoull(hex, NULL, 16);
}

uint64_t offset_in(const char *name, uint64_t address) {
    char *next = NULL;
    const char *segment = run("readelf -lW %s | awk '/LOAD.* R E / { print $2, $3 }'", name);
    uint64_t offset = strtoull(segment, &next, 16);
    return address - strtoull(next, NULL, 16) + offset;
}

const char *name_at(struct module_symbols *module, uint64_t offset) {
    struct code_places places;
    assert_ok(symbols_find(module, offset, false, &places));
    assert_in_range(places.count, 0, 1);
    return places.count ? places.items[0].function : "(none)";
}

const char *problem_of(const struct module_symbols *module) {
    return symbols_problem(module) ? symbols_problem(module)->message : "(none)";
}
