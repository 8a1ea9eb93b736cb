#include "support/pt_cases.h"

#include "base/strbuf.h"

#include <elf.h>
#include <inttypes.h>

enum {
    PAGE = 0x1000,
    PMU_TYPE = 8,
};

const char *case_program(const char *name, struct pw_bytes code, uint64_t address) {
    struct {
        Elf64_Ehdr header;
        Elf64_Phdr segment;
        char padding[PAGE - sizeof(Elf64_Ehdr) - sizeof(Elf64_Phdr)];
        char code[PAGE];
    } file = {
        {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
         .e_type = ET_EXEC,
         .e_machine = EM_X86_64,
         .e_version = EV_CURRENT,
         .e_phoff = sizeof(Elf64_Ehdr),
         .e_ehsize = sizeof(Elf64_Ehdr),
         .e_phentsize = sizeof(Elf64_Phdr),
         .e_phnum = 1},
        {PT_LOAD, PF_R | PF_X, 0, address - PAGE, 0, PAGE + code.size, PAGE + code.size, PAGE}};
    assert_true(code.size <= PAGE);
    memcpy(file.code, code.data, code.size);
    return scratch_replace(name, &file, PAGE + code.size); // An earlier trace may have it mapped.
}

const char *case_bundle(struct pw_bytes code, struct pw_bytes packets) {
    static const char description[] =
        "{\"type\": \"intel-pt\", \"cpuInfo\": {\"vendor\": \"GenuineIntel\", \"family\": 6, "
        "\"model\": 85, \"stepping\": 4}, \"processes\": [{\"pid\": 1, \"threads\": [{\"tid\": 1, "
        "\"iptTrace\": \"stream\"}], \"modules\": [{\"systemPath\": \"code\", \"loadAddress\": "
        "\"0x400000\"}]}], \"tscPerfZeroConversion\": {\"timeMult\": 1, \"timeShift\": 0, "
        "\"timeZero\": 0}, \"clockRates\": {\"mtcShift\": 9, \"tscPerCtcNumerator\": 3, "
        "\"tscPerCtcDenominator\": 2, \"nonTurboRatio\": 20}}";
    case_program("case/code", code, CODE_ADDRESS);
    scratch_write("case/stream", packets.data, packets.size);
    return scratch_write("case/trace.json", description, strlen(description));
}

struct pw *case_perf(struct pw_options options, bool snapshot) {
    struct pw *w = pw_create(options);
    pw_event(w, "intel_pt//", .type = PMU_TYPE, .flags = PW_COMM_EXEC);
    pw_record(w, PW_AUXTRACE_INFO,
              WORDS(pw_pair(w, 1, 0), PMU_TYPE, 0, 1, 0, 1, 0, 0, 0, snapshot, 0));
    return w;
}

void case_piece(struct pw *w, int32_t cpu, int32_t tid, uint64_t position,
                struct pw_bytes packets) {
    size_t padding = -packets.size % 8;
    pw_record(w, PW_AUXTRACE,
              WORDS(packets.size + padding, position, 0, pw_pair(w, 0, (uint32_t)tid),
                    pw_pair(w, (uint32_t)cpu, 0)));
    pw_append(w, packets);
    pw_append(w, (struct pw_bytes){"\0\0\0\0\0\0\0", padding});
}

struct weft_cursor *first_item(const struct weft_trace *trace, uint64_t tid) {
    static struct weft_cursor *cursor;
    weft_cursor_close(TAKE(cursor));
    if (find_warning(trace, WEFT_ERROR_UNSUPPORTED))
        skip_because("this build has no Zydis");
    assert_ok(weft_cursor_open(trace, tid, &cursor));
    weft_cursor_set_forwards(cursor, true);
    weft_cursor_seek(cursor, 0, WEFT_SEEK_BEGINNING);
    return cursor;
}

static void describe_item(struct weft_cursor *cursor, struct strbuf *text) {
    uint64_t address = weft_cursor_address(cursor);
    enum weft_event event = weft_cursor_event(cursor);
    if (event == WEFT_EVENT_CLOCK_TICK || event == WEFT_EVENT_SYNC_POINT)
        return;
    strbuf_separate(text, " ");
    if (event == WEFT_EVENT_CPU_CHANGED)
        strbuf_printf(text, "(cpu %" PRId64 ")", (int64_t)weft_cursor_cpu(cursor));
    else if (event != WEFT_EVENT_NONE)
        strbuf_add(text, event == WEFT_EVENT_DISABLED_SW ? "(sw)" : "(hw)");
    else if (weft_cursor_error(cursor))
        strbuf_printf(text, "[%s]", weft_cursor_error(cursor));
    else if (address >= KERNEL_CODE_ADDRESS)
        strbuf_printf(text, "k%" PRIx64, address - KERNEL_CODE_ADDRESS);
    else
        strbuf_printf(text, "%" PRIx64, address - CODE_ADDRESS);
}

const char *items_of(const struct weft_trace *trace, uint64_t tid) {
    static struct strbuf text;
    strbuf_truncate(&text, 0);
    for (struct weft_cursor *c = first_item(trace, tid); weft_cursor_has_value(c);
         weft_cursor_next(c))
        describe_item(c, &text);
    return strbuf_text(&text);
}

size_t assert_true_instructions(const struct weft_trace *trace, struct ptw *w, int32_t tid) {
    struct ptw_truth truth = ptw_truth(w, tid);
    size_t count = 0;
    size_t errors = 0;
    for (struct weft_cursor *c = first_item(trace, (uint64_t)tid); weft_cursor_has_value(c);
         weft_cursor_next(c)) {
        errors += weft_cursor_kind(c) == WEFT_ITEM_ERROR;
        if (weft_cursor_kind(c) != WEFT_ITEM_INSTRUCTION)
            continue;
        assert_true(count < truth.count);
        assert_int_equal(weft_cursor_address(c), truth.items[count].address);
        if (weft_cursor_cpu(c) != WEFT_UNKNOWN)
            assert_int_equal(weft_cursor_cpu(c), truth.items[count].cpu);
        count++;
    }
    assert_int_equal(count, truth.count);
    return errors;
}
