/// -G: for each PMC, a tree from the sampled functions up to their callers.
#include "base/trie.h"
#include "compat/pmcstat/profile.h"

#include <inttypes.h>

enum {
    COUNT_WIDTH = 12,
};

/// The first nodes are the roots, one for each PMC.
struct node {
    uint64_t samples;
    uint32_t routine, parent, first_child, next_sibling;
};

struct graph {
    VEC(struct node) nodes;
    struct trie ids; ///< Numbers the nodes. Its labels are PMCs, routines or sites.
};

static void graph_free(struct graph *graph) {
    vec_free(&graph->nodes);
    trie_free(&graph->ids);
}

/// Moves `*id` to its child with that label, which is added if it is new.
static struct weft_error *descend(struct graph *graph, uint32_t label, uint32_t routine,
                                  uint32_t *id) {
    struct node added = {0, routine, *id, NO_ID, NO_ID};
    *id = trie_child(&graph->ids, *id, label);
    TRY_ALLOC(*id != NO_ID && (*id < graph->nodes.count || vec_push(&graph->nodes, added)));
    return NULL;
}

static struct weft_error *add_chain(struct pmc_profile *p, struct graph *graph,
                                    const struct chain_count *count) {
    TRY(pmc_profile_walk(p, count));
    uint32_t node = count->pmc;
    graph->nodes.items[node].samples += count->samples;
    for (size_t i = 0; i < p->chain.count; i++) {
        uint32_t routine = chain_routine(p, i);
        uint32_t key = i == 0 && p->options->by_address ? p->chain.items[0] : routine;
        TRY(descend(graph, key, routine, &node));
        graph->nodes.items[node].samples += count->samples;
        if (!p->routines.items[routine].has_symbol)
            p->statistics[UNKNOWN_FUNCTION] += count->samples;
    }
    return NULL;
}

static int compare_nodes(const void *left, const void *right) {
    const struct node *a = *(const struct node *const *)left;
    const struct node *b = *(const struct node *const *)right;
    return a->samples != b->samples ? COMPARE(a->samples, b->samples) : COMPARE(b, a);
}

/// Links each node's children by falling count, and among equals in order of appearance.
static struct weft_error *link_nodes(struct graph *graph, size_t roots) {
    struct node *nodes = graph->nodes.items;
    AUTO_VEC(struct node *) order = {0};
    for (size_t id = roots; id < graph->nodes.count; id++)
        TRY_ALLOC(vec_push(&order, &nodes[id]));
    vec_sort(&order, compare_nodes);
    for (size_t i = 0; i < order.count; i++) {
        struct node *node = order.items[i];
        node->next_sibling = nodes[node->parent].first_child;
        nodes[node->parent].first_child = (uint32_t)(node - nodes);
    }
    return NULL;
}

static void write_node(const struct pmc_profile *p, const struct node *node, uint64_t whole,
                       int depth, bool with_path) {
    char share[16] = "100.0";
    if (node->samples != whole)
        (void)snprintf(share, sizeof share, "%05.2f", (double)node->samples * 100 / (double)whole);
    char count[32];
    (void)snprintf(count, sizeof count, " [%" PRIu64 "] ", node->samples);
    const struct routine *routine = &p->routines.items[node->routine];
    (void)fprintf(p->file, "%*s%s%% %-*s%*s%s%s%s\n", depth, "", share, COUNT_WIDTH, count, depth,
                  "", routine->name, with_path ? " @ " : "",
                  with_path ? p->paths.items[routine->module] : "");
}

static void write_tree(const struct pmc_profile *p, const struct node *nodes, uint32_t id) {
    uint32_t module = NO_ID;
    for (int depth = 0;;) {
        uint32_t previous = module;
        module = p->routines.items[nodes[id].routine].module;
        write_node(p, &nodes[id], nodes[nodes[id].parent].samples, depth, module != previous);
        if (nodes[id].first_child != NO_ID) {
            id = nodes[id].first_child;
            depth++;
            continue;
        }
        for (; depth > 0 && nodes[id].next_sibling == NO_ID; depth--)
            id = nodes[id].parent;
        if (depth == 0)
            break;
        id = nodes[id].next_sibling;
    }
    (void)fputc('\n', p->file);
}

struct weft_error *write_call_graph(struct pmc_profile *p, const struct progress *writing) {
    AUTO(graph_free) struct graph graph = {0};
    for (uint32_t pmc = 0; pmc < p->pmcs.count; pmc++)
        TRY(descend(&graph, pmc, NO_ID, &(uint32_t){NO_ID}));
    if (!graph.nodes.count)
        return NULL;
    for (size_t i = 0; i < p->counts.count; i++)
        TRY(add_chain(p, &graph, &p->counts.items[i]));
    TRY(link_nodes(&graph, p->pmcs.count));

    const struct node *nodes = graph.nodes.items;
    uint64_t done = 0;
    for (size_t pmc = p->pmcs.count; pmc-- > 0;) {
        if (nodes[pmc].samples)
            (void)fprintf(p->file, "@ %s [%" PRIu64 " samples]\n\n", p->pmcs.items[pmc],
                          nodes[pmc].samples);
        for (uint32_t id = nodes[pmc].first_child; id != NO_ID; id = nodes[id].next_sibling) {
            TRY(progress_report(writing, "writing", done, p->statistics[SAMPLES_TOTAL]));
            write_tree(p, nodes, id);
            done += nodes[id].samples;
        }
    }
    return progress_report(writing, "writing", 1, 1);
}
