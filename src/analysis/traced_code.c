#include "analysis/traced_code.h"

#include "symbols/demangle.h"
#include "symbols/elf_module.h"

#include <inttypes.h>

/// Scopes are keyed by a number and their parent. A function has its module in place of a parent.
#define FUNCTION_KEY(module) ((module) | 1U << 31)

static struct weft_error *open_module(struct traced_code *code, uint32_t id,
                                      struct module_symbols **ret) {
    const struct code *all = &code->trace->code;
    TRY_ALLOC(vec_extend(&code->modules, all->modules.count));
    if (!code->modules.items[id])
        TRY(symbols_open(&all->modules.items[id]->identity, &all->search,
                         &code->modules.items[id]));
    *ret = code->modules.items[id];
    return NULL;
}

static struct weft_error *intern_scope(struct traced_code *code, uint64_t key, struct scope scope,
                                       uint32_t *ret) {
    bool is_inlined = scope.parent != NO_ID;
    *ret =
        map_intern(&code->scope_ids, key, is_inlined ? scope.parent : FUNCTION_KEY(scope.module));
    TRY_ALLOC(*ret != NO_ID);
    if (*ret < code->scopes.count)
        return NULL;
    scope.function = is_inlined ? code->scopes.items[scope.parent].function : *ret;
    scope.depth = is_inlined ? code->scopes.items[scope.parent].depth + 1 : 0;
    TRY_ALLOC(vec_push(&code->scopes, scope));
    return NULL;
}

/// Where the function at `offset` starts, or UNKNOWN.
static struct weft_error *find_start(struct module_symbols *symbols, uint64_t offset,
                                     uint64_t *ret) {
    struct raw_symbol symbol = {0};
    TRY(symbols_find_raw(symbols, offset, &symbol));
    if (symbol.name) {
        *ret = offset - (symbols_link_address(symbols, offset) - symbol.range.start);
        return NULL;
    }
    struct code_extent extent;
    TRY(symbols_extent(symbols, offset, &extent));
    *ret = extent.count ? extent.parts[0].start : UNKNOWN;
    return NULL;
}

/// Compilers list the pieces of an inlined call apart even where they adjoin.
static struct weft_error *join_pieces(struct module_symbols *symbols, uint64_t offset,
                                      struct code_places *places) {
    enum {
        MOST_PIECES = 16,
    };
    for (unsigned i = 0; i < MOST_PIECES && places->count > 1; i++) {
        struct code_places before;
        TRY(symbols_find(symbols, offset - places->into_call - 1, true, &before));
        if (before.count != places->count || before.items[0].call != places->items[0].call)
            break;
        places->into_call += before.into_call + 1;
    }
    return NULL;
}

static struct weft_error *name_site(struct traced_code *code, uint32_t module, uint64_t offset,
                                    struct site *site) {
    struct code_places places = {0};
    uint64_t start = UNKNOWN;
    if (module != NO_ID && !(code->trace->skipped & WEFT_SKIP_NAMES)) {
        struct module_symbols *symbols = NULL;
        TRY(open_module(code, module, &symbols));
        TRY(symbols_find(symbols, offset, code->lines, &places));
        TRY(join_pieces(symbols, offset, &places));
        TRY(find_start(symbols, offset, &start));
    }
    const char *name = places.count ? places.items[places.count - 1].function : NULL;
    uint64_t key = name && start != UNKNOWN ? start : ~(uintptr_t)name;
    TRY(intern_scope(code, key, (struct scope){name, module, NO_ID}, &site->scope));
    if (!name)
        return NULL;

    for (size_t i = places.count - 1; i-- > 0 && !code->trace->folds_inlined;)
        TRY(intern_scope(code, places.items[i].call,
                         (struct scope){places.items[i].function, module, site->scope},
                         &site->scope));
    const struct code_place *place =
        &places.items[code->trace->folds_inlined ? places.count - 1 : 0];
    site->file = place->line ? place->file : NULL;
    site->line = place->line;
    site->column = place->column;
    site->into_function = start == UNKNOWN ? UNKNOWN : offset - start;
    site->into_call = places.into_call;
    return NULL;
}

struct weft_error *traced_code_add(struct traced_code *code, uint32_t image, uint64_t address,
                                   uint32_t *ret) {
    const struct mapping *mapping = pt_find_mapping(code->trace, image, address);
    struct site site = {.into_function = UNKNOWN};
    TRY(name_site(code, mapping ? mapping->module : NO_ID, mapping ? address + mapping->bias : 0,
                  &site));
    *ret = (uint32_t)code->sites.count;
    TRY_ALLOC(vec_push(&code->sites, site) && map_put(&code->site_ids, address, image, *ret));
    return NULL;
}

/// Data need not be among the known mappings, but it lies at a fixed distance from the code.
static struct weft_error *name_variable(struct traced_code *code, const struct pt_item *item,
                                        struct site *site) {
    const struct mapping *mapping = pt_find_mapping(code->trace, item->image, item->address);
    if (!mapping || site->notes.target == UNKNOWN)
        return NULL;
    struct module_symbols *symbols = NULL;
    TRY(open_module(code, mapping->module, &symbols));
    uint64_t address = symbols_link_address(symbols, item->address + mapping->bias) +
                       (site->notes.target - item->address);
    struct raw_symbol variable = {0};
    TRY(elf_module_variable(symbols, address, &variable));
    if (!variable.name)
        return NULL;
    AUTO(strbuf_free) struct strbuf text = {0};
    demangle(variable.name, &text);
    if (address > variable.range.start)
        strbuf_printf(&text, " + %" PRIu64, address - variable.range.start);
    site->variable = strpool_intern(&code->strings, text_of(strbuf_text(&text)));
    TRY_ALLOC(site->variable && !text.failed);
    return NULL;
}

struct weft_error *traced_code_disassemble(struct traced_code *code, const struct pt_item *item,
                                           uint32_t *ret) {
    TRY(traced_code_find(code, item->image, item->address, ret));
    struct site *site = &code->sites.items[*ret];
    if (site->mnemonic)
        return NULL;
    struct x86_decoder **decoder =
        item->machine == MACHINE_X86 ? &code->decoder_32 : &code->decoder_64;
    if (!*decoder)
        TRY(x86_decoder_create(item->machine, decoder));
    struct cursor bytes;
    TRY(pt_code_at(code->trace, item->image, item->address, &bytes));
    struct x86_att text;
    if (!x86_decode_att(*decoder, bytes, item->address, &text))
        text = (struct x86_att){"<unknown>", "", {UNKNOWN}};
    site->notes = text.notes;
    TRY(name_variable(code, item, site));
    TRY_ALLOC(site->operands = strpool_intern(&code->strings, text_of(text.operands)));
    TRY_ALLOC(site->mnemonic = strpool_intern(&code->strings, text_of(text.mnemonic)));
    return NULL;
}

const char *flow_name(enum x86_flow flow) {
    static const char *const names[] = {
        [X86_FLOW_OTHER] = "other",           [X86_FLOW_CALL] = "call",
        [X86_FLOW_RETURN] = "return",         [X86_FLOW_JUMP] = "jump",
        [X86_FLOW_COND_JUMP] = "cond jump",   [X86_FLOW_FAR_CALL] = "far call",
        [X86_FLOW_FAR_RETURN] = "far return", [X86_FLOW_FAR_JUMP] = "far jump",
    };
    return names[flow];
}

void traced_code_free(struct traced_code *code) {
    for (size_t i = 0; i < code->modules.count; i++)
        symbols_close(code->modules.items[i]);
    vec_free(&code->modules);
    vec_free(&code->sites);
    vec_free(&code->scopes);
    map_free(&code->site_ids);
    map_free(&code->scope_ids);
    x86_decoder_destroy(code->decoder_32);
    x86_decoder_destroy(code->decoder_64);
    strpool_free(&code->strings);
}
