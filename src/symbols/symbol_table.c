#include "symbols/symbol_table.h"

#include "base/bisect.h"

enum {
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS,
    /// How many symbols may lie inside another before its remainder is no longer found.
    NESTED_MAX = 16,
};

static void sort_by_digit(const struct symbol *from, struct symbol *to, size_t count, int shift) {
    size_t next[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        next[(from[i].start >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        next[digit] += next[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[next[(from[i].start >> shift) % DIGITS]++] = from[i];
}

/// A radix sort, for speed and because the order of aliases in the file breaks ties.
static bool sort_symbols(struct symbol_table *table) {
    struct symbol *symbols = table->symbols.items;
    size_t count = table->symbols.count;
    uint64_t varying = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying |= symbols[i].start ^ symbols[0].start;
        sorted &= symbols[i - 1].start <= symbols[i].start;
    }
    if (sorted)
        return true;

    struct symbol *spare = array_new(count, sizeof *spare);
    if (!spare)
        return false;
    for (int shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((varying >> shift) % DIGITS == 0)
            continue;
        sort_by_digit(symbols, spare, count, shift);
        struct symbol *result = spare;
        spare = symbols;
        symbols = result;
    }
    free(spare);
    table->symbols.items = symbols;
    table->symbols.capacity = count;
    return true;
}

/// Whether `later` is a better name than `best` for their address. The choice is perf's, so that
/// the two tools' reports can be compared.
static bool is_better_alias(const struct symbol *later, const struct symbol *best) {
    if (later->open_ended || best->open_ended)
        return best->open_ended;
    if (later->binding != best->binding)
        return later->binding > best->binding;
    size_t later_underscores = strspn(later->name, "_");
    size_t best_underscores = strspn(best->name, "_");
    if (later_underscores != best_underscores)
        return later_underscores < best_underscores;
    return strlen(later->name) > strlen(best->name);
}

bool symbol_table_finish(struct symbol_table *table) {
    if (!sort_symbols(table))
        return false;
    struct symbol *symbols = table->symbols.items;
    size_t kept = MIN(table->symbols.count, 1);
    for (size_t i = 1; i < table->symbols.count; i++) {
        struct symbol *last = &symbols[kept - 1];
        uint64_t distance = symbols[i].start - last->start;
        if (distance == 0) {
            if (is_better_alias(&symbols[i], last))
                *last = symbols[i];
            continue;
        }
        if (last->open_ended)
            last->size = symbol_size(MIN(last->size, distance));
        else if (symbols[i].open_ended && distance < last->size)
            continue; // A label inside a function.
        symbols[kept++] = symbols[i];
    }
    table->symbols.count = kept;
    return true;
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address) {
    const struct symbol *symbols = table->symbols.items;
    size_t after = BISECT(at, 0, table->symbols.count, symbols[at].start <= address);
    for (size_t i = after; i > 0 && after - i <= NESTED_MAX; i--)
        if (address - symbols[i - 1].start < symbols[i - 1].size)
            return &symbols[i - 1];
    return NULL;
}

void symbol_table_free(struct symbol_table *table) {
    vec_free(&table->symbols);
    vec_free(&table->groups);
}
