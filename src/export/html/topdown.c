/// The page's top-down counts, in pieces that it can add up, and the formulas for their sums.
#include "analysis/topdown_sums.h"
#include "export/html/formulas.h"
#include "export/html/page.h"

enum piece_column {
    START,
    END,
    THREAD,
    CPU,
    CORE,
    ROW, ///< Of its execution.
    ROLES,
    QUALITY,
    FIRST_INPUT,
};

static const struct sheet_column piece_columns[FIRST_INPUT] = {
    {"start", RELATIVE_TO_PREVIOUS},
    {"end", RELATIVE_TO_FIRST},
    {"thread"},
    {"cpu"},
    {"core"},
    {"execution", RELATIVE_TO_PREVIOUS},
    {"roles"},
    {"quality"},
};

/// When a piece counts.
enum role {
    ROLE_WHOLE = 1,  ///< With no executions brushed.
    ROLE_INSIDE = 2, ///< As a part of its execution.
};

/// The formulas have these three inputs for each term, as struct topdown_sums has.
enum input {
    INPUT_COUNT,
    INPUT_UNMATCHED,
    INPUT_MISSED,
    INPUT_KINDS,
};

static const char *const input_prefixes[INPUT_KINDS] = {"count_", "unmatched_", "missed_"};

struct pieces {
    struct page *page;
    struct topdown_sums sums; ///< An item is a row of the sheet.
    struct sheet sheet;
    unsigned roles;
};

static void pieces_free(struct pieces *pieces) {
    topdown_sums_free(&pieces->sums);
    sheet_free(&pieces->sheet);
}

static struct weft_error *add_piece(void *context, const struct topdown_piece *piece) {
    struct pieces *pieces = context;
    struct page *page = pieces->page;
    struct sheet *sheet = &pieces->sheet;
    uint32_t execution = series_id(&page->row_of_execution, piece->execution);
    uint32_t row = sheet_row(
        sheet, (struct merge_key){page_bin(page, piece->slice.start, piece->slice.end),
                                  piece->thread, piece->cpu, execution, (uint32_t)piece->core});
    sheet_keep_least(sheet, row, START, page_time(page, piece->slice.start));
    sheet_keep_most(sheet, row, END, page_time(page, piece->slice.end));
    sheet_set(sheet, row, THREAD, numbering_get(&page->threads, piece->thread));
    sheet_set(sheet, row, CPU, widen_id(piece->cpu));
    sheet_set(sheet, row, CORE, piece->core);
    sheet_set(sheet, row, ROW, widen_id(execution));
    sheet_set(sheet, row, ROLES, pieces->roles);
    return topdown_add(&pieces->sums, row, piece, &piece->slice);
}

static struct weft_error *gather(struct pieces *pieces) {
    const struct page *page = pieces->page;
    // A sample's delta may reach back before its execution, and is then two different pieces.
    bool differs = pieces->sums.view == FROM_SAMPLES && !page->bin_ns &&
                   page->trace->samples.weight_in_execution.count;
    pieces->roles = differs ? ROLE_WHOLE : ROLE_WHOLE | ROLE_INSIDE;
    TRY(topdown_walk(&pieces->sums, page->selection, false, add_piece, pieces));
    pieces->roles = ROLE_INSIDE;
    return differs ? topdown_walk(&pieces->sums, page->selection, true, add_piece, pieces) : NULL;
}

static struct weft_error *copy_sums(struct pieces *pieces) {
    const struct topdown_sums *sums = &pieces->sums;
    const struct series *inputs[INPUT_KINDS] = {sums->counts, sums->unmatched, sums->missed};
    struct sheet *sheet = &pieces->sheet;
    for (uint32_t row = 0; row < sheet->rows; row++) {
        TRY(export_progress(pieces->page->job, "adding up slots", row, sheet->rows));
        size_t entry = topdown_entry(sums, row, sheet_get(sheet, row, CORE));
        sheet_set(sheet, row, QUALITY, series_get(&sums->quality, entry));
        for (size_t i = 0; i < (size_t)INPUT_KINDS * TERMS; i++) {
            uint64_t value = series_get(&inputs[i / TERMS][i % TERMS], entry);
            if (value != UNKNOWN)
                sheet_set(sheet, row, FIRST_INPUT + i, value);
        }
    }
    return NULL;
}

/// A term's sum, as if it had been counted at just the times when the cycles or slots were.
static struct weft_error *add_term(struct weft_table *table, const struct topdown_sums *sums,
                                   const struct topdown_core *core, enum term term) {
    const char *name = formula_term_name(term);
    const char *base = formula_term_name(core->model->width ? TERM_CYCLES : TERM_SLOTS);
    AUTO(strbuf_free) struct strbuf text = {0};
    if (sums->view == FROM_SAMPLES && core->ids[FROM_SAMPLES][term] != NO_ID) {
        strbuf_printf(&text, "coalesce(count_%s, 0)", name); // One that stays put has no sample.
    } else if (!sums->unmatched[term].count && !sums->missed[term].count) {
        strbuf_printf(&text, "count_%s", name);
    } else {
        // The second choice is for a base that is unknown or 0, and is itself unknown otherwise.
        strbuf_printf(&text,
                      "coalesce((count_%s - coalesce(unmatched_%s, 0)) * count_%s / (count_%s - "
                      "coalesce(missed_%s, 0)), count_%s / (1 - coalesce(count_%s / count_%s, 0)))",
                      name, name, base, base, name, name, base, base);
    }
    TRY_ALLOC(!text.failed);
    return table_add_formula(table, &(struct column){name}, text.data);
}

static struct weft_error *describe_core(struct strbuf *json, const struct topdown_sums *sums,
                                        const struct topdown_core *core) {
    AUTO(table_cleanup) struct weft_table *table = NULL;
    TRY(table_create(NULL, NULL, 0, &table));
    for (size_t i = 0; i < (size_t)INPUT_KINDS * TERMS; i++) {
        struct column input = {arena_printf(&table->arena, "%s%s", input_prefixes[i / TERMS],
                                            formula_term_name((enum term)(i % TERMS))),
                               WEFT_REAL};
        TRY_ALLOC(input.name);
        TRY(table_add_columns(table, &input, 1));
    }
    for (enum term term = 0; term < TERMS; term++)
        TRY(add_term(table, sums, core, term));
    TRY(formulas_add(table, core->model));
    json_separate(json);
    strbuf_add_char(json, '{');
    json_add_member(json, "model", core->model->name);
    strbuf_add(json, ",\"formulas\":");
    json_add_formulas(json, table);
    strbuf_add_char(json, '}');
    return NULL;
}

static void describe_shares(struct strbuf *json, const struct topdown_sums *sums) {
    unsigned known = 0;
    for (size_t i = 0; i < sums->setup.count; i++)
        known |= topdown_known_shares(&sums->setup.cores[i], sums->view);
    for (enum share share = 0; share < SHARES; share++) {
        if (!(known >> share & 1))
            continue;
        enum share parent = (enum share)((share - LEVEL_1_SHARES) / 2);
        json_separate(json);
        strbuf_add_char(json, '{');
        json_add_member(json, "name", share_descriptions[share].name);
        json_add_member(json, "help", share_descriptions[share].help);
        json_add_member(json, "meaning", share_descriptions[share].meaning);
        json_add_member(json, "parent",
                        share < LEVEL_1_SHARES ? NULL : share_descriptions[parent].name);
        strbuf_add_char(json, '}');
    }
}

struct weft_error *page_write_topdown(struct page *page) {
    AUTO(pieces_free)
    struct pieces pieces = {page, .sheet = {"pieces", piece_columns, FIRST_INPUT}};
    const struct topdown_setup *setup = &pieces.sums.setup;
    TRY(topdown_sums_init(&pieces.sums, page->trace, page->job->options->model, FROM_COUNTERS));
    TRY(gather(&pieces));
    TRY_ALLOC(!pieces.sheet.failed);
    TRY(copy_sums(&pieces));

    page_member(page, "topdown");
    strbuf_printf(&page->json, "{\"inputs\":%d,\"firstCorrection\":%d,\"cores\":[",
                  INPUT_KINDS * TERMS, TERMS);
    for (size_t i = 0; i < setup->count; i++)
        TRY(describe_core(&page->json, &pieces.sums, &setup->cores[i]));
    strbuf_add(&page->json, "],\"shares\":[");
    describe_shares(&page->json, &pieces.sums);
    strbuf_add(&page->json, "]}");
    return sheet_write(&pieces.sheet, page->job);
}
