#include "export/html/formulas.h"

static const char *const term_names[TERMS] = {
    [TERM_CYCLES] = "cycles",
    [TERM_SLOTS] = "counted_slots",
    [TERM_FRONTEND] = "frontend",
    [TERM_BAD_SPECULATION] = "wasted",
    [TERM_RETIRED] = "retired",
    [TERM_BACKEND] = "backend",
    [TERM_SMT_CONTENTION] = "contended",
    [TERM_FETCH_LATENCY] = "starved",
    [TERM_MISPREDICT_SLOTS] = "mispredict_slots",
    [TERM_HEAVY] = "heavy_slots",
    [TERM_MEMORY_SLOTS] = "memory_slots",
    [TERM_CORE_SLOTS] = "core_slots",
    [TERM_ISSUED] = "issued",
    [TERM_DROPPED] = "dropped",
    [TERM_RECOVERY] = "recovery",
    [TERM_STALLED] = "stalled",
    [TERM_ALONE] = "alone",
    [TERM_REFERENCE] = "reference",
    [TERM_MISPREDICTS] = "mispredicts",
    [TERM_MACHINE_CLEARS] = "clears",
    [TERM_MEMORY_STALLS] = "memory_stalls",
    [TERM_STORE_STALLS] = "store_stalls",
    [TERM_ALL_STALLS] = "all_stalls",
    [TERM_ONE_PORT] = "one_port",
    [TERM_TWO_PORTS] = "two_ports",
    [TERM_INSTRUCTIONS] = "instructions",
    [TERM_FUSED] = "fused",
    [TERM_RETIRED_UOPS] = "retired_uops",
    [TERM_MICROCODE] = "microcode",
    [TERM_DECODED] = "decoded",
    [TERM_DECODING] = "decoding",
    [TERM_LEGACY_DECODED] = "legacy_decoded",
};

const char *formula_term_name(enum term term) {
    return term_names[term];
}

/// The fraction that leads to a share of level 1, or to the first child of one.
static const char *const fractions[SHARES] = {
    [SHARE_FRONTEND] = "fe",        [SHARE_BAD_SPECULATION] = "bad",
    [SHARE_RETIRING] = "ret",       [SHARE_BACKEND] = "be",
    [SHARE_SMT_CONTENTION] = "smt", [SHARE_FETCH_LATENCY] = "latency",
    [SHARE_MISPREDICTS] = "missed", [SHARE_HEAVY] = "heavy",
    [SHARE_MEMORY] = "memory",
};

#define UNDEFINED "0 / 0"
#define CLAMP(x) "min(max(" x ", 0), 1)"
/// 0 if x is 0, and otherwise unknown.
#define ONLY_ZERO(x) "0 * (" x ") / (1 - coalesce((" x ") / (" x "), 0))"
/// A parent's share, divided as two counts are. Nothing divided by nothing is nothing.
#define SPLIT(parent, part, whole)                                                                 \
    "coalesce(" CLAMP(parent) " * " CLAMP("(" part ") / (" whole                                   \
                                          ")") ", " ONLY_ZERO("max(" parent ", 0) + " whole) ")"
#define CATEGORIES "frontend + wasted + retired + backend"

// Each step is "NAME=EXPRESSION". A name stands for the first step that has it.

#define COUNTED_SLOTS                                                                              \
    ("whole=coalesce(" CATEGORIES ", counted_slots)"),                                             \
        ("slots=coalesce(counted_slots, " CATEGORIES ")"), "ret=retired / whole"
#define SLOTS_FROM_CYCLES(factor)                                                                  \
    ("slots=width * cycles" factor), "whole=slots", "fe=frontend / whole", "ret=retired / whole"
#define SPLIT_BAD ("missed=" SPLIT("bad", "mispredicts", "mispredicts + clears"))
#define SPLIT_BACKEND ("memory=" SPLIT("be", "memory_stalls", "all_stalls"))
#define SPLIT_INTEL_BACKEND                                                                        \
    ("memory=" SPLIT("be", "memory_stalls + store_stalls",                                         \
                     "all_stalls + one_port + store_stalls + ret * two_ports"))
#define FOUR_WIDE(recovery)                                                                        \
    ("bad=(issued - retired + " recovery ") / whole"), "be=1 - (fe + bad + ret)",                  \
        "latency=starved / whole * width", "heavy=(retired + fused - instructions) / whole",       \
        SPLIT_BAD, SPLIT_INTEL_BACKEND
#define E_CORE SLOTS_FROM_CYCLES(""), "be=backend / whole", "memory=(backend - core_slots) / whole"
#define NEOVERSE                                                                                   \
    "slots=width * cycles", ("whole=" UNDEFINED), "used=1 - (stalled - excess * cycles) / slots",  \
        "kept=retired / issued", "unfed=(frontend - excess * cycles) / slots", "ret=kept * used"
#define STEPS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const char *const *const steps_of_formula[] = {
    [FORMULA_METRICS] = STEPS(COUNTED_SLOTS),
    [FORMULA_GOLDEN_COVE] =
        STEPS(COUNTED_SLOTS, "fe=frontend / whole - dropped / slots", "be=backend / whole",
              "bad=1 - (fe + ret + be)", "latency=starved / whole - dropped / slots"),
    [FORMULA_ICE_LAKE] = STEPS(COUNTED_SLOTS, "fe=frontend / whole - dropped / slots",
                               "be=backend / whole + 5 * recovery / slots",
                               "bad=1 - (fe + ret + be)", "latency=(5 * starved - dropped) / slots",
                               ("heavy=retired_uops / issued * (microcode / slots) + "
                                "ret * ((decoded - decoding) / legacy_decoded)"),
                               SPLIT_BAD, SPLIT_INTEL_BACKEND),
    [FORMULA_4_WIDE] = STEPS(SLOTS_FROM_CYCLES(""), FOUR_WIDE("width * recovery")),
    [FORMULA_4_WIDE_SMT] = STEPS(SLOTS_FROM_CYCLES(" * ((1 + alone / reference) / 2)"),
                                 FOUR_WIDE("width * recovery / 2")),
    [FORMULA_E_CORE] = STEPS(E_CORE),
    [FORMULA_GRACEMONT] = STEPS(E_CORE, "bad=1 - (fe + ret + be)"),
    [FORMULA_ZEN] =
        STEPS(SLOTS_FROM_CYCLES(""), "bad=(issued - retired) / whole", "be=backend / whole",
              "smt=coalesce(contended / whole, 1 - (fe + bad + ret + be))",
              "latency=starved / whole * width", SPLIT_BACKEND, SPLIT_BAD),
    [FORMULA_NEOVERSE] =
        STEPS(NEOVERSE, "fe=unfed - frontend_penalty * (mispredicts / cycles)",
              // A penalty of 0 needs no count of mispredictions.
              ("be=backend / slots - coalesce(backend_penalty * (mispredicts / cycles), " ONLY_ZERO(
                  "backend_penalty") ")"),
              "bad=(1 - kept) * used + 4 * (mispredicts / cycles)", SPLIT_BACKEND),
    [FORMULA_NEOVERSE_3] = STEPS(NEOVERSE, "fe=unfed - recovery / cycles", "be=backend / slots",
                                 "bad=(1 - kept) * used + recovery / cycles", SPLIT_BACKEND),
};

/// For the fractions that a formula leaves open.
static const char *const *const plain_steps =
    STEPS("fe=frontend / whole", "bad=wasted / whole", "be=backend / whole", ("smt=" UNDEFINED),
          "latency=starved / whole", "missed=mispredict_slots / whole", "heavy=heavy_slots / whole",
          "memory=memory_slots / whole");

static struct weft_error *add_step(struct weft_table *table, const char *step) {
    TRY_ALLOC(step);
    int length = (int)strcspn(step, "=");
    struct column column = {arena_printf(&table->arena, "%.*s", length, step)};
    TRY_ALLOC(column.name);
    return table_find_column(table, column.name) == WEFT_NO_COLUMN
               ? table_add_formula(table, &column, step + length + 1)
               : NULL;
}

static struct weft_error *add_steps(struct weft_table *table, const char *const *steps) {
    for (; *steps; steps++)
        TRY(add_step(table, *steps));
    return NULL;
}

static struct weft_error *add_percentages(struct weft_table *table) {
    struct arena *arena = &table->arena;
    for (enum share share = 0; share < LEVEL_1_SHARES; share++)
        TRY(add_step(table, arena_printf(arena, "%s=100 * " CLAMP("%s"),
                                         share_descriptions[share].name, fractions[share])));
    for (enum share share = SHARE_FRONTEND; share <= SHARE_BACKEND; share++) {
        const char *parent = share_descriptions[share].name;
        const struct share_description *child = &share_descriptions[share_child(share)];
        TRY(add_step(table, arena_printf(arena, "%s=min(max(100 * %s, 0), coalesce(%s, 100))",
                                         child[0].name, fractions[share_child(share)], parent)));
        TRY(add_step(table, arena_printf(arena, "%s=%s - %s", child[1].name, parent, child->name)));
    }
    return NULL;
}

struct weft_error *formulas_add(struct weft_table *table, const struct topdown_model *model) {
    const struct {
        const char *name;
        unsigned value;
    } constants[] = {{"width", model->width},
                     {"excess", model->excess},
                     {"frontend_penalty", model->frontend_penalty},
                     {"backend_penalty", model->backend_penalty}};
    for (size_t i = 0; i < COUNT_OF(constants); i++)
        TRY(add_step(table,
                     arena_printf(&table->arena, "%s=%u", constants[i].name, constants[i].value)));
    TRY(add_steps(table, steps_of_formula[model->formula]));
    TRY(add_steps(table, plain_steps));
    return add_percentages(table);
}
