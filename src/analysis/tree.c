/// The call tree, from the roots down or from the leaves up.
#include "analysis/profile.h"
#include "analysis/tables.h"

struct node {
    uint32_t parent, depth;
};

/// A row is a node. A parent's row comes before its children's.
struct tree {
    struct profile profile;
    VEC(struct node) nodes;
};

struct growth {
    struct tree *tree;
    struct map rows;    ///< (parent, function) to row.
    VEC(uint32_t) path; ///< The places of one stack, leaf first.
};

static void growth_free(struct growth *growth) {
    map_free(&growth->rows);
    vec_free(&growth->path);
}

static struct weft_error *add_stack(struct growth *growth, const struct stack_count *count,
                                    const struct weft_table_options *options) {
    struct tree *tree = growth->tree;
    const struct code *code = &tree->profile.grouping.selection.trace->code;
    growth->path.count = 0;
    for (struct walk at = walk_start(code, count->stack); at.place != NO_ID; walk_next(code, &at))
        TRY_ALLOC(vec_push(&growth->path, at.place));

    size_t length = growth->path.count;
    uint32_t parent = NO_ID;
    for (uint32_t depth = 0; depth < length && (!options->depth || depth < options->depth);
         depth++) {
        size_t position = options->inverted ? depth : length - 1 - depth;
        uint32_t place = growth->path.items[position];
        uint32_t row = map_intern(&growth->rows, parent, code->places.items[place].function);
        if (row >= tree->nodes.count) {
            TRY(profile_add_row(&tree->profile, place));
            TRY_ALLOC(row != NO_ID && vec_push(&tree->nodes, (struct node){parent, depth}));
        }
        profile_charge(&tree->profile, row, count, position == 0);
        parent = row;
    }
    return NULL;
}

static struct weft_error *grow(struct tree *tree, const struct weft_table_options *options) {
    AUTO(growth_free) struct growth growth = {.tree = tree};
    for (size_t i = 0; i < tree->profile.counts.count; i++) {
        TRY(profile_before_walk(&tree->profile, i));
        TRY(add_stack(&growth, &tree->profile.counts.items[i], options));
    }
    return NULL;
}

/// Gives each subtree a range of positions as long as it is, inside its parent's.
static struct weft_error *order_depth_first(struct weft_table *table, const struct tree *tree) {
    const struct node *nodes = tree->nodes.items;
    size_t count = tree->nodes.count;
    AUTO_FREE uint32_t *descendants = array_new(count, sizeof *descendants);
    AUTO_FREE uint32_t *next_free = array_new(count, sizeof *next_free);
    AUTO_FREE uint32_t *rows = array_new(count, sizeof *rows);
    TRY_ALLOC(descendants && next_free && rows);
    for (size_t row = count; row-- > 0;) {
        if (nodes[row].parent != NO_ID)
            descendants[nodes[row].parent] += descendants[row] + 1;
    }
    uint32_t next_root = 0;
    for (uint32_t row = 0; row < count; row++) {
        uint32_t *position =
            nodes[row].parent == NO_ID ? &next_root : &next_free[nodes[row].parent];
        rows[*position] = row;
        next_free[row] = *position + 1;
        *position += descendants[row] + 1;
    }
    table_set_rows(table, TAKE(rows), count);
    return NULL;
}

enum field {
    DEPTH,
    ID,
    PARENT,
};

static struct weft_cell get_node(void *data, uint32_t row, size_t field) {
    const struct node *node = &((const struct tree *)data)->nodes.items[row];
    return cell_id(field == ID ? row : field == DEPTH ? node->depth : node->parent);
}

static const struct column columns[] = {
    {"depth", WEFT_UINT, UNIT_NONE, "the level in the tree, from 0", get_node, DEPTH,
     COLUMN_DETAIL},
    {"id", WEFT_UINT, UNIT_NONE, "a number for the row", get_node, ID, COLUMN_DETAIL},
    {"parent", WEFT_UINT, UNIT_NONE, "the id of the row above it", get_node, PARENT, COLUMN_DETAIL},
};

static void free_data(void *data) {
    struct tree *tree = data;
    profile_free(&tree->profile);
    vec_free(&tree->nodes);
    free(tree);
}

struct weft_error *tree_table(const struct weft_trace *trace,
                              const struct weft_table_options *options, struct weft_table **ret) {
    struct tree *tree = calloc(1, sizeof *tree);
    TRY_ALLOC(tree);
    AUTO(table_cleanup) struct weft_table *table = NULL;
    TRY(table_create(tree, free_data, 0, &table));
    tree->profile.whole_functions = true;
    TRY(profile_init(&tree->profile, trace, options, BY_FUNCTION));
    TRY(grow(tree, options));
    TRY(order_depth_first(table, tree));

    table->depth_column = "depth";
    TRY(table_add_columns(table, columns, COUNT_OF(columns)));
    TRY(add_place_columns(table, BY_FUNCTION));
    TRY(add_profile_columns(table, FOCUS_TOTAL));
    TRY(profile_warn_if_flat(table));
    TRY(profile_finish(table, options));
    *ret = TAKE(table);
    return NULL;
}
