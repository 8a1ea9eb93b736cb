/// Stands in for the writer where it cannot work, so that the tests which use it skip.
#include "support/pt_writer_state.h"
#include "support/test.h"

static void skip_test(void) {
    skip_because("writing Intel PT takes libipt and an x86-64 machine");
}

const struct ptw_run *ptw_program(const char *name, unsigned bits, const char *flags,
                                  const char *source) {
    (void)name, (void)bits, (void)flags, (void)source;
    skip_test();
    return NULL;
}

void ptw_stream_wait(struct ptw_stream *s, uint64_t tsc) {
    (void)s, (void)tsc;
    skip_test();
}

void ptw_stream_sync(struct ptw_stream *s, uint64_t address, unsigned bits) {
    (void)s, (void)address, (void)bits;
    skip_test();
}

bool ptw_stream_step(struct ptw_stream *s, const struct ptw_step *step, uint64_t next,
                     unsigned bits) {
    (void)s, (void)step, (void)next, (void)bits;
    skip_test();
    return false;
}

void ptw_stream_interrupt(struct ptw_stream *s, uint64_t address) {
    (void)s, (void)address;
    skip_test();
}

void ptw_stream_overflow(struct ptw_stream *s, uint64_t resume_address) {
    (void)s, (void)resume_address;
    skip_test();
}
