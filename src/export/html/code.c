/// The page's stacks, places and functions: only those that its rows refer to.
///
///     stack --> node --> place --> function
///                '-> parent node
///
/// A node is one step of a stack, inlined or not. Nodes that differ only in their lines have the
/// same `call`, which numbers the nodes of the call tree.
#include "base/trie.h"
#include "export/html/page.h"

enum node_column {
    NODE_PARENT,
    NODE_PLACE,
    NODE_CALL,
    NODE_COLUMNS,
};

static const struct sheet_column node_columns[NODE_COLUMNS] = {
    {"parent", RELATIVE_TO_PREVIOUS}, {"place"}, {"call", RELATIVE_TO_PREVIOUS}};
static const struct sheet_column stack_columns[] = {{"node", RELATIVE_TO_PREVIOUS}};
static const struct sheet_column place_columns[] = {{"function"}, {"file"}, {"line"}};

struct gathering {
    const struct code *code;
    struct sheet nodes;
    struct trie by_place, by_function; ///< They number the nodes and the calls.
    struct series node_of_stack;
    VEC(struct walk) path; ///< The steps that have no node yet, leaf first.
    struct numbering places, functions, modules;
    struct map file_ids;
    VEC(const char *) files;
};

static void gathering_free(struct gathering *all) {
    sheet_free(&all->nodes);
    trie_free(&all->by_place);
    trie_free(&all->by_function);
    series_free(&all->node_of_stack);
    vec_free(&all->path);
    numbering_free(&all->places);
    numbering_free(&all->functions);
    numbering_free(&all->modules);
    map_free(&all->file_ids);
    vec_free(&all->files);
}

/// Goes from a node, or NO_ID, to its child at a place.
static struct weft_error *descend(struct gathering *all, uint32_t place, uint32_t *node) {
    uint32_t parent = *node;
    *node = trie_child(&all->by_place, parent, place);
    if (*node < all->nodes.rows)
        return NULL;
    uint32_t call =
        trie_child(&all->by_function, (uint32_t)sheet_get(&all->nodes, parent, NODE_CALL),
                   all->code->places.items[place].function);
    TRY_ALLOC(*node != NO_ID && call != NO_ID);
    uint32_t row = sheet_append(&all->nodes);
    sheet_set(&all->nodes, row, NODE_PARENT, widen_id(parent));
    sheet_set(&all->nodes, row, NODE_PLACE, numbering_get(&all->places, place));
    sheet_set(&all->nodes, row, NODE_CALL, call);
    return NULL;
}

static struct weft_error *find_node(struct gathering *all, uint32_t stack, uint32_t *ret) {
    all->path.count = 0;
    struct walk at = walk_start(all->code, stack);
    for (; at.place != NO_ID && series_id(&all->node_of_stack, at.stack) == NO_ID;
         walk_next(all->code, &at))
        TRY_ALLOC(vec_push(&all->path, at));
    *ret = series_id(&all->node_of_stack, at.stack);
    for (size_t i = all->path.count; i-- > 0;) {
        TRY(descend(all, all->path.items[i].place, ret));
        TRY_ALLOC(series_set(&all->node_of_stack, all->path.items[i].stack, *ret));
    }
    return NULL;
}

static struct weft_error *write_stacks(struct page *page, struct gathering *all) {
    AUTO(sheet_free) struct sheet stacks = {"stacks", stack_columns, COUNT_OF(stack_columns)};
    for (size_t i = 0; i < page->stacks.ids.count; i++) {
        TRY(export_progress(page->job, "reading stacks", i, page->stacks.ids.count));
        uint32_t node = NO_ID;
        TRY(find_node(all, page->stacks.ids.items[i], &node));
        sheet_set(&stacks, sheet_append(&stacks), 0, widen_id(node));
    }
    TRY(sheet_write(&stacks, page->job));
    return sheet_write(&all->nodes, page->job);
}

static struct weft_error *write_places(struct page *page, struct gathering *all) {
    AUTO(sheet_free) struct sheet places = {"places", place_columns, COUNT_OF(place_columns)};
    for (size_t i = 0; i < all->places.ids.count; i++) {
        const struct place *place = &all->code->places.items[all->places.ids.items[i]];
        uint32_t file = map_intern(&all->file_ids, (uintptr_t)place->file, 0);
        TRY_ALLOC(file != NO_ID && (file < all->files.count || vec_push(&all->files, place->file)));
        uint32_t row = sheet_append(&places);
        sheet_set(&places, row, 0, numbering_get(&all->functions, place->function));
        sheet_set(&places, row, 1, file);
        sheet_set(&places, row, 2, place->line ? place->line : UNKNOWN);
    }
    return sheet_write(&places, page->job);
}

static void add_names(struct page *page, struct gathering *all) {
    struct strbuf *json = &page->json;
    strbuf_add(json, ",\"files\":[");
    for (size_t i = 0; i < all->files.count; i++)
        json_add_text(json, all->files.items[i]);
    strbuf_add(json, "],\"functions\":[");
    for (size_t i = 0; i < all->functions.ids.count; i++) {
        const struct function *function = &all->code->functions.items[all->functions.ids.items[i]];
        json_separate(json);
        strbuf_add_char(json, '{');
        json_add_member(json, "name", function->name);
        strbuf_printf(json, ",\"module\":%d}", (int)numbering_get(&all->modules, function->module));
    }
    strbuf_add(json, "],\"modules\":[");
    for (size_t i = 0; i < all->modules.ids.count; i++) {
        const struct module *module = all->code->modules.items[all->modules.ids.items[i]];
        json_separate(json);
        strbuf_add_char(json, '{');
        json_add_member(json, "name", module->name);
        strbuf_printf(json, ",\"inKernel\":%s}", module->in_kernel ? "true" : "false");
    }
    strbuf_add_char(json, ']');
}

struct weft_error *page_write_code(struct page *page) {
    AUTO(gathering_free)
    struct gathering all = {&page->trace->code, {"nodes", node_columns, NODE_COLUMNS}};
    TRY(write_stacks(page, &all));
    TRY(write_places(page, &all));
    add_names(page, &all);
    TRY_ALLOC(!page->stacks.failed && !all.places.failed && !all.functions.failed &&
              !all.modules.failed);
    return page->job->embed_code ? page_add_sources(page, &all.places) : NULL;
}
