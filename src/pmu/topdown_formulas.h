/// The top-down formulas, in steps that are both C and expressions of a table. So they are written
/// once: pmu/topdown.c compiles them, and the web page gets their text.
///
/// They read counts by the names in EACH_TERM, and the model's numbers by those in EACH_CONSTANT.
/// Shares are fractions. Whatever depends on an unknown value is unknown, as is a variable until
/// it is set. Whoever expands them supplies:
///
///     LET(name, value)         sets a variable
///     RATIO(part, whole)       is unknown if `whole` is 0
///     ONLY_ZERO(value)         is unknown unless `value` is 0
///     min, max and coalesce    of two values, as in expressions
#pragma once

#include "pmu/topdown.h"

// clang-format off
#define EACH_TERM(X) \
    X(TERM_CYCLES, cycles) X(TERM_SLOTS, counted_slots) X(TERM_FRONTEND, frontend) \
    X(TERM_BAD_SPECULATION, wasted) X(TERM_RETIRED, retired) X(TERM_BACKEND, backend) \
    X(TERM_SMT_CONTENTION, contended) X(TERM_FETCH_LATENCY, starved) \
    X(TERM_MISPREDICT_SLOTS, mispredict_slots) X(TERM_HEAVY, heavy_slots) \
    X(TERM_MEMORY_SLOTS, memory_slots) X(TERM_CORE_SLOTS, core_slots) X(TERM_ISSUED, issued) \
    X(TERM_DROPPED, dropped) X(TERM_RECOVERY, recovery) X(TERM_STALLED, stalled) \
    X(TERM_ALONE, alone) X(TERM_REFERENCE, reference) X(TERM_MISPREDICTS, mispredicts) \
    X(TERM_MACHINE_CLEARS, clears) X(TERM_MEMORY_STALLS, memory_stalls) \
    X(TERM_STORE_STALLS, store_stalls) X(TERM_ALL_STALLS, all_stalls) X(TERM_ONE_PORT, one_port) \
    X(TERM_TWO_PORTS, two_ports) X(TERM_INSTRUCTIONS, instructions) X(TERM_FUSED, fused) \
    X(TERM_RETIRED_UOPS, retired_uops) X(TERM_MICROCODE, microcode) X(TERM_DECODED, decoded) \
    X(TERM_DECODING, decoding) X(TERM_LEGACY_DECODED, legacy_decoded)

/// Fields of struct topdown_model.
#define EACH_CONSTANT(X) X(width) X(excess) X(frontend_penalty) X(backend_penalty)

/// The variables that are results, beside `slots`.
#define EACH_SHARE(X) \
    X(SHARE_FRONTEND, fe) X(SHARE_BAD_SPECULATION, bad) X(SHARE_RETIRING, ret) \
    X(SHARE_BACKEND, be) X(SHARE_SMT_CONTENTION, smt) X(SHARE_FETCH_LATENCY, latency) \
    X(SHARE_FETCH_BANDWIDTH, bandwidth) X(SHARE_MISPREDICTS, missed) \
    X(SHARE_MACHINE_CLEARS, cleared) X(SHARE_HEAVY, heavy) X(SHARE_LIGHT, light) \
    X(SHARE_MEMORY, memory) X(SHARE_CORE, core)

#define EACH_OTHER_VARIABLE(X) X(slots) X(sum) X(used) X(kept) X(flushing)

#define EACH_FORMULA(X) \
    X(FORMULA_METRICS, METRICS) \
    X(FORMULA_GOLDEN_COVE, GOLDEN_COVE) \
    X(FORMULA_ICE_LAKE, ICE_LAKE) \
    X(FORMULA_4_WIDE, FOUR_WIDE(1, 1)) \
    X(FORMULA_4_WIDE_SMT, FOUR_WIDE((1 + RATIO(alone, reference)) / 2, 2)) \
    X(FORMULA_E_CORE, E_CORE) \
    X(FORMULA_GRACEMONT, E_CORE REST_IS_BAD) \
    X(FORMULA_ZEN, ZEN) \
    X(FORMULA_NEOVERSE, NEOVERSE(FLUSHES_BY_PENALTY)) \
    X(FORMULA_NEOVERSE_3, NEOVERSE(FLUSHES_COUNTED))

// What several share ------------------------------------------------------------------------------

#define CLAMP(fraction) min(max(fraction, 0), 1)

/// A parent's share, divided as two counts are. Nothing divided by nothing is nothing.
#define SPLIT(parent, part, whole) \
    coalesce(CLAMP(parent) * CLAMP(RATIO(part, whole)), ONLY_ZERO(max(parent, 0) + (whole)))

/// The shares that have a count of their own.
#define DIVIDE_BY(whole) \
    LET(fe, RATIO(frontend, whole)) \
    LET(bad, RATIO(wasted, whole)) \
    LET(ret, RATIO(retired, whole)) \
    LET(be, RATIO(backend, whole)) \
    LET(latency, RATIO(starved, whole)) \
    LET(missed, RATIO(mispredict_slots, whole)) \
    LET(heavy, RATIO(heavy_slots, whole)) \
    LET(memory, RATIO(memory_slots, whole))

#define REST_IS_BAD LET(bad, 1 - (fe + ret + be))
#define SPLIT_BAD LET(missed, SPLIT(bad, mispredicts, mispredicts + clears))
#define SPLIT_BACKEND LET(memory, SPLIT(be, memory_stalls, all_stalls))
#define SPLIT_INTEL_BACKEND \
    LET(memory, SPLIT(be, memory_stalls + store_stalls, \
                      all_stalls + one_port + store_stalls + ret * two_ports))

#define CHILDREN(parent, first, second) \
    LET(first, min(first, coalesce(CLAMP(parent), 1))) \
    LET(second, CLAMP(parent) - CLAMP(first))

/// Follows every formula, which has set only the first child of each share.
#define LAST_STEPS \
    CHILDREN(fe, latency, bandwidth) \
    CHILDREN(bad, missed, cleared) \
    CHILDREN(ret, heavy, light) \
    CHILDREN(be, memory, core)

// Intel -------------------------------------------------------------------------------------------

/// The kernel's four counts need not add up to the slots, so their own sum is the whole.
#define METRICS \
    LET(sum, coalesce(frontend + wasted + retired + backend, counted_slots)) \
    LET(slots, coalesce(counted_slots, sum)) \
    DIVIDE_BY(sum)

#define GOLDEN_COVE \
    METRICS \
    LET(fe, fe - RATIO(dropped, slots)) \
    LET(latency, latency - RATIO(dropped, slots)) \
    REST_IS_BAD

/// It has 5 slots in a cycle.
#define ICE_LAKE \
    METRICS \
    LET(fe, fe - RATIO(dropped, slots)) \
    LET(be, be + RATIO(5 * recovery, slots)) \
    REST_IS_BAD \
    LET(latency, RATIO(5 * starved - dropped, slots)) \
    LET(heavy, RATIO(retired_uops, issued) * RATIO(microcode, slots) + \
               ret * RATIO(decoded - decoding, legacy_decoded)) \
    SPLIT_BAD \
    SPLIT_INTEL_BACKEND

/// The thread has `part` of its core's slots, and `threads` are counted in `recovery`.
#define FOUR_WIDE(part, threads) \
    LET(slots, width * cycles * (part)) \
    DIVIDE_BY(slots) \
    LET(bad, RATIO(issued - retired + width * recovery / (threads), slots)) \
    LET(be, 1 - (fe + bad + ret)) \
    LET(latency, latency * width) \
    LET(heavy, RATIO(retired + fused - instructions, slots)) \
    SPLIT_BAD \
    SPLIT_INTEL_BACKEND

#define E_CORE \
    LET(slots, width * cycles) \
    DIVIDE_BY(slots) \
    LET(memory, RATIO(backend - core_slots, slots))

// AMD and Arm -------------------------------------------------------------------------------------

#define ZEN \
    LET(slots, width * cycles) \
    DIVIDE_BY(slots) \
    LET(bad, RATIO(issued - retired, slots)) \
    LET(smt, coalesce(RATIO(contended, slots), 1 - (fe + bad + ret + be))) \
    LET(latency, latency * width) \
    SPLIT_BAD \
    SPLIT_BACKEND

/// `move_flushes` moves the stalls that follow a misprediction to bad speculation.
#define NEOVERSE(move_flushes) \
    LET(slots, width * cycles) \
    LET(used, 1 - RATIO(stalled - excess * cycles, slots)) \
    LET(kept, RATIO(retired, issued)) \
    LET(fe, RATIO(frontend - excess * cycles, slots)) \
    LET(bad, (1 - kept) * used) \
    LET(ret, kept * used) \
    LET(be, RATIO(backend, slots)) \
    move_flushes \
    SPLIT_BACKEND

#define FLUSHES_COUNTED \
    LET(flushing, RATIO(recovery, cycles)) \
    LET(fe, fe - flushing) \
    LET(bad, bad + flushing)

/// A misprediction costs 4 cycles. A penalty of 0 needs no count of them.
#define FLUSHES_BY_PENALTY \
    LET(flushing, RATIO(mispredicts, cycles)) \
    LET(fe, fe - frontend_penalty * flushing) \
    LET(be, be - coalesce(backend_penalty * flushing, ONLY_ZERO(backend_penalty))) \
    LET(bad, bad + 4 * flushing)
// clang-format on
