#include "analysis/trust.h"

#include <inttypes.h>
#include <stdio.h>

struct percent {
    char text[16];
};

/// To start a sentence with. A small share is given no more digits than it deserves.
static struct percent percent(uint64_t part, uint64_t whole) {
    double share = 100.0 * (double)part / (double)whole;
    struct percent result = {"Under 0.1%"};
    if (share >= 0.1)
        (void)snprintf(result.text, sizeof result.text, "%.*g%%", share < 1 ? 1 : 3, share);
    return result;
}

static struct weft_error *describe_damage(const struct weft_trace *trace,
                                          struct document *document) {
    for (size_t i = 0; i < trace->warnings.list.count; i++) {
        const struct weft_error *warning = trace->warnings.list.items[i];
        if (warning->code == WEFT_ERROR_DAMAGED)
            return document_printf(document, "The trace is damaged: %s.", warning->cause);
    }
    return NULL;
}

static struct weft_error *describe_losses(const struct weft_trace *trace,
                                          struct document *document) {
    for (enum loss_cause cause = 0; cause < LOSS_CAUSES; cause++) {
        const struct loss_description *loss = &loss_descriptions[cause];
        uint64_t count = trace_loss_count(trace, cause);
        if (count)
            TRY(document_printf(document, "%" PRIu64 " %s%s%s.", count, loss_what(cause, count),
                                loss->remedy ? "; " : "", loss->remedy ? loss->remedy : ""));
    }
    return NULL;
}

struct sample_tally {
    uint64_t samples, unnamed, with_chain, lacking_caller;
    uint64_t cuts[CUT_KINDS + 1];
    bool is_traced;
};

static struct weft_error *tally_samples(const struct selection *s, struct sample_tally *tally) {
    const struct code *code = &s->trace->code;
    const struct samples *all = &s->trace->samples;
    // A stack is cut as its parent is, and parents come first.
    AUTO_FREE uint8_t *cuts = array_new(code->stacks.count, sizeof *cuts);
    TRY_ALLOC(cuts);
    for (size_t id = 0; id < code->stacks.count; id++) {
        const struct stack *stack = &code->stacks.items[id];
        cuts[id] =
            stack->parent != NO_ID ? cuts[stack->parent] : (uint8_t)MIN(stack->frame, CUT_NONE);
    }
    for (uint32_t id = 0; id < all->stack.count; id++) {
        TRY(progress_step(&s->progress, "checking samples", id, all->stack.count));
        if (!selection_has_sample(s, id))
            continue;
        uint32_t stack = series_id(&all->stack, id);
        uint32_t function = code->places.items[stack_frame(code, stack)->place].function;
        uint64_t count = sample_occurrences(s->trace, id);
        tally->samples += count;
        tally->is_traced |= s->trace->sources.items[series_id(&all->source, id)].is_traced;
        tally->unnamed += code->functions.items[function].name ? 0 : count;
        tally->with_chain += series_get(&all->flags, id) & SAMPLE_HAS_CHAIN ? count : 0;
        tally->lacking_caller += sample_lacks_caller(s->trace, id) ? count : 0;
        tally->cuts[cuts[stack]] += count;
    }
    return NULL;
}

static struct weft_error *describe_samples(const struct selection *s, struct document *document) {
    enum {
        FEW_SAMPLES = 100, ///< With fewer, a share of 25% is uncertain by more than 4 points.
    };
    struct sample_tally tally = {0};
    TRY(tally_samples(s, &tally));
    if (!tally.samples)
        return NULL;
    if (tally.samples < FEW_SAMPLES && !tally.is_traced)
        TRY(document_printf(
            document, "The profile rests on only %" PRIu64 " sample%s, so its shares are rough.",
            tally.samples, tally.samples == 1 ? "" : "s"));
    if (selection_cuts_samples(s))
        TRY(document_printf(document, "The profile is an estimate: --time takes traced "
                                      "instructions in stretches of about 1%% of the trace."));
    if (tally.unnamed)
        TRY(document_printf(document,
                            "%s of the samples are in code with no name; 'weft info' says "
                            "which files are missing.",
                            percent(tally.unnamed, tally.samples).text));
    if (!tally.with_chain)
        return document_printf(document, "The samples have no call stacks; %s.",
                               s->trace->advice->for_stacks);
    for (size_t cut = 0; cut < CUT_KINDS; cut++) {
        if (tally.cuts[cut])
            TRY(document_printf(document, "%s of the stacks are cut: they %s; %s.",
                                percent(tally.cuts[cut], tally.with_chain).text,
                                cut_descriptions[cut].cause, cut_descriptions[cut].remedy));
    }
    if (!tally.lacking_caller)
        return NULL;
    return document_printf(document,
                           "%s of the stacks lack the caller of a function that had no frame; "
                           "build with -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer, or "
                           "record with --call-graph dwarf.",
                           percent(tally.lacking_caller, tally.with_chain).text);
}

static struct weft_error *describe_executions(const struct selection *s,
                                              struct document *document) {
    const struct executions *all = &s->trace->executions;
    uint64_t count = 0;
    uint64_t partial = 0;
    uint64_t qualities[QUALITY_UPPER_BOUND + 1] = {0};
    for (uint32_t id = 0; id < all->count; id++) {
        TRY(progress_step(&s->progress, "checking executions", id, all->count));
        struct slice slice = selection_slice_execution(s, id);
        if (!slice.selected || !selection_admits_execution(s, id))
            continue;
        count++;
        partial += slice.length == UNKNOWN;
        qualities[slice_quality(&slice, execution_quality(all, id))]++;
    }

    bool has_counts = qualities[QUALITY_EXACT] || qualities[QUALITY_ESTIMATED];
    const struct {
        uint64_t count;
        const char *what;
    } flaws[] = {
        {partial, "no start or no end, so time on the CPU leaves them out"},
        {has_counts ? qualities[QUALITY_UNKNOWN] : 0,
         "no counter deltas, so thread totals leave them out"},
        {qualities[QUALITY_ESTIMATED], "estimated counts"},
        {qualities[QUALITY_UPPER_BOUND],
         "lost events inside, so their times and counts are upper bounds"},
    };
    for (size_t i = 0; i < COUNT_OF(flaws); i++) {
        if (flaws[i].count)
            TRY(document_printf(document, "%" PRIu64 " of %" PRIu64 " executions %s %s.",
                                flaws[i].count, count, flaws[i].count == 1 ? "has" : "have",
                                flaws[i].what));
    }
    return NULL;
}

static struct weft_error *describe_tallies(const struct weft_trace *trace,
                                           struct document *document) {
    for (size_t i = 0; i < trace->tallies.count; i++) {
        if (trace->tallies.items[i].quality == QUALITY_ESTIMATED)
            return document_printf(
                document, "Some thread totals are estimates, which their 'counts' column says.");
    }
    return NULL;
}

struct weft_error *describe_trust(const struct selection *selection, struct document *document) {
    TRY(describe_damage(selection->trace, document));
    TRY(describe_losses(selection->trace, document));
    TRY(describe_samples(selection, document));
    TRY(describe_executions(selection, document));
    if (selection->trace->guesses_wakers)
        TRY(document_printf(document, "Not all interrupts were traced, so a waker may be only the "
                                      "thread that one landed on."));
    TRY(describe_tallies(selection->trace, document));
    if (document->sections.items[document->sections.count - 1].lines.count)
        return NULL;
    return document_printf(document, "Nothing was lost, cut or left without a name.");
}
