#include "analysis/diff_pieces.h"

/// Where a function's last piece went.
struct route {
    uint32_t thread, measure;
    uint32_t row, coarse_row; ///< The first is 0, which is a total's, until the route is found.
};

struct weft_error *pieces_init(struct pieces *pieces, struct diff *diff,
                               const struct selection *s) {
    *pieces = (struct pieces){diff, s->trace, &s->progress};
    TRY_ALLOC(pieces->routes =
                  array_new(s->trace->code.functions.count + 1, sizeof *pieces->routes));
    return NULL;
}

void pieces_free(struct pieces *pieces) {
    series_free(&pieces->threads);
    series_free(&pieces->modules);
    series_free(&pieces->functions);
    map_free(&pieces->ids);
    vec_free(&pieces->list);
    free(pieces->routes);
}

static const char *spelling_of(const struct weft_trace *trace, enum name_kind kind, uint32_t id) {
    if (kind == NAME_THREAD)
        return trace_thread_name(trace, id, UNKNOWN);
    return kind == NAME_MODULE ? module_name(&trace->code, id)
                               : trace->code.functions.items[id].name;
}

/// The diff's name for one of the trace's threads, modules or functions, or for NO_ID.
ALWAYS_INLINE struct weft_error *find_name(struct pieces *pieces, enum name_kind kind, uint32_t id,
                                           uint32_t *ret) {
    struct series *known = kind == NAME_THREAD   ? &pieces->threads
                           : kind == NAME_MODULE ? &pieces->modules
                                                 : &pieces->functions;
    uint64_t stored = id == NO_ID ? 0 : series_get(known, id);
    *ret = (uint32_t)(stored - 1);
    if (LIKELY(stored != UNKNOWN))
        return NULL;
    TRY(diff_names_find(&pieces->diff->names, kind, spelling_of(pieces->trace, kind, id), ret));
    TRY_ALLOC(series_set(known, id, (uint32_t)(*ret + 1)));
    return NULL;
}

struct weft_error *pieces_add_known(struct pieces *pieces, uint32_t measure, uint32_t thread,
                                    uint32_t code, uint64_t value) {
    struct piece piece = {NO_ID, measure, code};
    if (pieces->diff->by & DIFF_BY_THREAD)
        TRY(find_name(pieces, NAME_THREAD, thread, &piece.thread));
    uint32_t id = map_intern(&pieces->ids, key_of_pair(code, piece.thread), measure);
    TRY_ALLOC(id != NO_ID && (id < pieces->list.count || vec_push(&pieces->list, piece)));
    amount_add(&pieces->list.items[id].amount, amount_of(value));
    return NULL;
}

static struct weft_error *find_route(struct pieces *pieces, const struct piece *piece,
                                     uint32_t function, struct route *ret) {
    struct diff *diff = pieces->diff;
    struct row_key key = {piece->thread, NO_ID, NO_ID, ROW_PLAIN, piece->measure};
    if (function != NO_ID) {
        TRY(find_name(pieces, NAME_MODULE, pieces->trace->code.functions.items[function].module,
                      &key.module));
        if (diff->by & (DIFF_BY_FUNCTION | DIFF_BY_WAIT))
            TRY(find_name(pieces, NAME_FUNCTION, function, &key.function));
    }
    *ret = (struct route){piece->thread, piece->measure, .coarse_row = NO_ID};
    TRY(diff_find_row(diff, key, &ret->row));

    bool by_wait = diff->by & DIFF_BY_WAIT;
    if (!by_wait && (!(diff->by & DIFF_BY_FUNCTION) || key.module == NO_ID))
        return NULL;
    struct row_key coarse = {key.thread, by_wait ? NO_ID : key.module, NO_ID, ROW_COARSE,
                             key.measure};
    return diff_find_row(diff, coarse, &ret->coarse_row);
}

ALWAYS_INLINE struct weft_error *charge_function(struct pieces *pieces, const struct piece *piece,
                                                 uint32_t function) {
    struct route *route = &pieces->routes[(uint32_t)(function + 1)];
    if (UNLIKELY(!route->row || route->thread != piece->thread || route->measure != piece->measure))
        TRY(find_route(pieces, piece, function, route));
    TRY_ALLOC(diff_charge(pieces->diff, route->row, piece->amount) &&
              (route->coarse_row == NO_ID ||
               diff_charge(pieces->diff, route->coarse_row, piece->amount)));
    return NULL;
}

static struct weft_error *charge_piece(struct pieces *pieces, const struct piece *piece) {
    struct diff *diff = pieces->diff;
    diff->visit++;
    TRY_ALLOC(diff_charge(diff, diff->measures.items[piece->measure].whole, piece->amount));
    if (!diff->measures.items[piece->measure].has_rows)
        return NULL;
    if (!diff->inclusive || piece->code == NO_ID)
        return charge_function(pieces, piece, piece->code);
    const struct code *code = &pieces->trace->code;
    for (struct walk at = walk_start(code, piece->code); at.place != NO_ID; walk_next(code, &at)) {
        // The mark of a cut stack can pass for a function, but is in no module.
        if ((diff->by & DIFF_BY_FUNCTION) || code->stacks.items[at.stack].frame >= CUT_KINDS)
            TRY(charge_function(pieces, piece, code->places.items[at.place].function));
    }
    return NULL;
}

static int compare_pieces(const void *left, const void *right) {
    const struct piece *a = left;
    const struct piece *b = right;
    if (a->measure != b->measure)
        return COMPARE(a->measure, b->measure);
    return COMPARE(key_of_pair(a->thread, a->code), key_of_pair(b->thread, b->code));
}

struct weft_error *pieces_end_recording(struct pieces *pieces, enum side side) {
    if (pieces->diff->inclusive) // Routes then seldom change.
        vec_sort(&pieces->list, compare_pieces);
    for (size_t i = 0; i < pieces->list.count; i++) {
        TRY(progress_step(pieces->progress, "matching names", i, pieces->list.count));
        TRY(charge_piece(pieces, &pieces->list.items[i]));
    }
    pieces->list.count = 0;
    map_free(&pieces->ids);
    return diff_end_recording(pieces->diff, side);
}
