/// The entry points of libFuzzer. It passes over the arguments that start with two dashes:
///     --target=NAME   the one to run; without it, all are listed
///     --seeds=FOLDER  write its seeds there first
///     --thorough      ask every question of each input, and not just one that its hash picks
#include "fuzz/fuzz.h"

#include "base/hash.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct fuzz_target *target;
static struct fuzz_job job = {.jobs = 1};
static bool thorough;

static const char *argument(char **argv, const char *prefix) {
    while (*argv && !starts_with(*argv, prefix))
        argv++;
    return *argv ? *argv + strlen(prefix) : NULL;
}

static const struct fuzz_target *choose_target(const char *name) {
    for (const struct fuzz_target *const *each = fuzz_targets; *each; each++) {
        if (!name)
            puts((*each)->name);
        else if (strcmp(name, (*each)->name) == 0)
            return *each;
    }
    exit(name ? 2 : 0);
}

int LLVMFuzzerInitialize(int *argc __attribute__((unused)), char ***argv) {
    target = choose_target(argument(*argv, "--target="));
    thorough = argument(*argv, "--thorough") != NULL;
    job.out = fopen("/dev/null", "w");
    AUTO(fuzz_seeds_free) struct fuzz_seeds seeds = {0};
    target->seed(&seeds);
    const char *folder = argument(*argv, "--seeds=");
    for (size_t i = 0; folder && i < seeds.list.count; i++) {
        AUTO(strbuf_free) struct strbuf path = {0};
        strbuf_printf(&path, "%s/seed-%zu", folder, i);
        const struct strbuf *seed = &seeds.list.items[i];
        fuzz_write(strbuf_text(&path), cursor_over(seed->data, seed->length, false));
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    job.input = cursor_over(data, size, false);
    job.question = thorough ? FUZZ_EVERY_QUESTION : hash_bytes(1, data, size) % FUZZ_QUESTIONS;
    if (target->run(&job))
        abort(); // So few bytes must not exhaust memory.
    return 0;
}
