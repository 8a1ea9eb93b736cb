/// The call tree, from the roots down or from the leaves up.
#include "analysis/profile.h"
#include "analysis/tables.h"
#include "base/trie.h"

/// A row is a node. A parent's row comes before its children's.
struct tree {
    struct profile profile;
    struct trie rows; ///< Their labels are functions.
    struct series depths;
};

struct growth {
    struct tree *tree;
    const struct code *code;
    uint64_t most_depth;
    VEC(struct walk) path; ///< The steps of one stack that are yet to be taken, leaf first.
    uint32_t *reached;     ///< By stack, the row of its leaf plus one; 0 if that is not known.
};

static void growth_free(struct growth *growth) {
    vec_free(&growth->path);
    free(growth->reached);
}

/// The depth of a row's children. Those of NO_ID are the roots.
static uint32_t depth_below(const struct tree *tree, uint32_t row) {
    return row == NO_ID ? 0 : series_id(&tree->depths, row) + 1;
}

/// Moves `*row` to its child for the function at a place, which is added if it is new.
static struct weft_error *descend(struct growth *growth, uint32_t place, uint32_t *row) {
    struct tree *tree = growth->tree;
    uint32_t parent = *row;
    uint32_t function = growth->code->places.items[place].function;
    *row = trie_child(&tree->rows, parent, function);
    if (*row < tree->depths.count)
        return NULL;
    TRY_ALLOC(*row != NO_ID && series_set(&tree->depths, *row, depth_below(tree, parent)));
    return profile_add_row(&tree->profile, place);
}

static struct weft_error *add_from_leaf(struct growth *growth, const struct stack_count *count) {
    uint32_t row = NO_ID;
    struct walk at = walk_start(growth->code, count->stack);
    for (uint32_t depth = 0; at.place != NO_ID && depth < growth->most_depth; depth++) {
        TRY(descend(growth, at.place, &row));
        profile_charge(&growth->tree->profile, row, count, depth == 0);
        walk_next(growth->code, &at);
    }
    return NULL;
}

/// Stacks share their outer frames, so this starts at the nearest caller that has a row. It charges
/// only the last row; add_to_parents() does the rest.
static struct weft_error *add_from_root(struct growth *growth, const struct stack_count *count) {
    uint32_t row = NO_ID;
    growth->path.count = 0;
    for (struct walk at = walk_start(growth->code, count->stack); at.place != NO_ID;
         walk_next(growth->code, &at)) {
        if (growth->reached[at.stack]) {
            row = growth->reached[at.stack] - 1;
            break;
        }
        TRY_ALLOC(vec_push(&growth->path, at));
    }
    const struct walk *path = growth->path.items;
    size_t left = growth->path.count;
    for (uint32_t depth = depth_below(growth->tree, row); left && depth < growth->most_depth;
         depth++) {
        struct walk at = path[--left];
        TRY(descend(growth, at.place, &row));
        if (!left || path[left - 1].stack != at.stack)
            growth->reached[at.stack] = row + 1;
    }
    if (row != NO_ID)
        profile_charge(&growth->tree->profile, row, count, !left);
    return NULL;
}

static struct weft_error *add_to_parents(struct tree *tree) {
    struct profile *profile = &tree->profile;
    for (size_t row = tree->rows.nodes.count; row-- > 0;) {
        TRY(progress_step(&profile->grouping.selection.progress, "adding up the tree",
                          tree->rows.nodes.count - row, tree->rows.nodes.count));
        uint32_t parent = tree->rows.nodes.items[row].parent;
        for (uint32_t event = 0; event < profile->events.count && parent != NO_ID; event++) {
            const struct profile_cell *cell =
                &profile->cells.items[row * profile->events.count + event];
            struct stack_count total = {
                .event = event, .samples = cell->total_samples, .weight = cell->total};
            profile_charge(profile, parent, &total, false);
        }
    }
    return NULL;
}

static struct weft_error *grow(struct tree *tree, const struct weft_table_options *options) {
    const struct code *code = &tree->profile.grouping.selection.trace->code;
    AUTO(growth_free)
    struct growth growth = {tree, code, options->depth ? options->depth : UINT64_MAX};
    TRY_ALLOC(growth.reached = array_new(code->stacks.count, sizeof *growth.reached));
    for (size_t i = 0; i < tree->profile.counts.count; i++) {
        TRY(profile_before_walk(&tree->profile, i));
        const struct stack_count *count = &tree->profile.counts.items[i];
        TRY(options->inverted ? add_from_leaf(&growth, count) : add_from_root(&growth, count));
    }
    return options->inverted ? NULL : add_to_parents(tree);
}

/// Gives each subtree a range of positions as long as it is, inside its parent's.
static struct weft_error *order_depth_first(struct weft_table *table, const struct tree *tree) {
    const struct trie_node *nodes = tree->rows.nodes.items;
    size_t count = tree->rows.nodes.count;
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
        TRY(progress_step(&table->progress, "following the tree", row, count));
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
    const struct tree *tree = data;
    if (field == DEPTH)
        return cell_id(series_id(&tree->depths, row));
    return cell_id(field == ID ? row : tree->rows.nodes.items[row].parent);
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
    trie_free(&tree->rows);
    series_free(&tree->depths);
}

struct weft_error *tree_table(const struct weft_trace *trace,
                              const struct weft_table_options *options, struct weft_table *table) {
    struct tree *tree = table_new_data(table, sizeof *tree, free_data);
    TRY_ALLOC(tree);
    tree->profile.whole_functions = true;
    TRY(profile_init(&tree->profile, trace, options, BY_FUNCTION));
    TRY(grow(tree, options));
    map_free(&tree->rows.branches);
    TRY(order_depth_first(table, tree));

    table->depth_column = "depth";
    TRY(table_add_columns(table, columns, COUNT_OF(columns)));
    TRY(add_place_columns(table, BY_FUNCTION));
    TRY(add_profile_columns(table, FOCUS_TOTAL));
    TRY(profile_warn_if_flat(table));
    return profile_finish(table, options);
}
