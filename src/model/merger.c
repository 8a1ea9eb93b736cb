#include "model/merger.h"

static const struct merger_match nobody = {UINT64_MAX, SIZE_MAX};

/// With masks, since a compiler would make a branch of a condition.
static inline struct merger_match winner_of(struct merger_match a, struct merger_match b) {
    __extension__ typedef unsigned __int128 wide;
    uint64_t b_wins = -(uint64_t)(((wide)b.time << 64 | b.seat) < ((wide)a.time << 64 | a.seat));
    return (struct merger_match){a.time ^ ((a.time ^ b.time) & b_wins),
                                 a.seat ^ ((a.seat ^ b.seat) & b_wins)};
}

/// Puts a player on a seat, and plays the matches from there up to the final.
static inline void replay(struct merger *merger, size_t seat, struct merger_match winner) {
    struct merger_match *tree = merger->tree;
    for (size_t at = merger->seats + seat; at > 1; at /= 2) {
        tree[at] = winner;
        winner = winner_of(winner, tree[at ^ 1]);
    }
    tree[1] = winner;
    merger->first.time = winner.time;
    merger->first.run = winner.seat == nobody.seat ? NULL : merger->runs[winner.seat];
}

/// Moves the runs that go on to the first seats of a new tree, with as many seats to spare.
static bool reseat(struct merger *merger) {
    size_t count = 0;
    for (size_t seat = 0; seat < merger->taken; seat++)
        count += merger->runs[seat] != NULL;
    struct merger fresh = {.first = merger->first, .seats = 2};
    while (fresh.seats < 2 * count)
        fresh.seats *= 2;
    fresh.tree = array_new(2 * fresh.seats, sizeof *fresh.tree);
    fresh.runs = array_new(fresh.seats, sizeof *fresh.runs);
    if (!fresh.tree || !fresh.runs) {
        merger_free(&fresh);
        return false;
    }

    for (size_t seat = 0; seat < merger->taken; seat++) {
        if (!merger->runs[seat])
            continue;
        fresh.tree[fresh.seats + fresh.taken] =
            (struct merger_match){merger->tree[merger->seats + seat].time, fresh.taken};
        fresh.runs[fresh.taken++] = merger->runs[seat];
    }
    for (size_t seat = fresh.taken; seat < fresh.seats; seat++)
        fresh.tree[fresh.seats + seat] = nobody;
    for (size_t at = fresh.seats - 1; at > 0; at--)
        fresh.tree[at] = winner_of(fresh.tree[2 * at], fresh.tree[2 * at + 1]);
    merger_free(merger);
    *merger = fresh;
    return true;
}

bool merger_add(struct merger *merger, uint64_t time, void *run) {
    if (merger->taken == merger->seats && !reseat(merger))
        return false;
    size_t seat = merger->taken++;
    merger->runs[seat] = run;
    replay(merger, seat, (struct merger_match){time, seat});
    return true;
}

uint64_t merger_horizon(const struct merger *merger) {
    uint64_t horizon = UNKNOWN;
    for (size_t at = merger->seats + merger->tree[1].seat; at > 1; at /= 2)
        horizon = MIN(horizon, merger->tree[at ^ 1].time);
    return horizon;
}

void merger_advance(struct merger *merger, uint64_t time) {
    size_t seat = merger->tree[1].seat;
    replay(merger, seat, (struct merger_match){time, seat});
}

void merger_remove(struct merger *merger) {
    size_t seat = merger->tree[1].seat;
    merger->runs[seat] = NULL;
    replay(merger, seat, nobody);
}

void merger_free(struct merger *merger) {
    free(merger->tree);
    free(merger->runs);
    *merger = (struct merger){0};
}
