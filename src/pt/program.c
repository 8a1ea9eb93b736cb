#include "pt/program.h"

#include "base/bisect.h"
#include "pt/pt.h"
#include "symbols/elf_file.h"

enum {
    MOST_LATER_IMAGES = 8,
};

static void program_cleanup(struct pt_program **program) {
    program_destroy(*program);
}

struct weft_error *program_create(const struct weft_trace *trace, struct pt_program **ret) {
    AUTO(program_cleanup) struct pt_program *program = calloc(1, sizeof *program);
    TRY_ALLOC(program);
    *program = (struct pt_program){.trace = trace, .lock = PTHREAD_MUTEX_INITIALIZER};
    TRY(x86_decoder_create(MACHINE_X86, &program->decoder_32));
    TRY(x86_decoder_create(MACHINE_X86_64, &program->decoder_64));
    TRY_ALLOC(program->modules =
                  array_new(trace->code.modules.count, sizeof(struct module_symbols *)));
    if (trace->pt.kcore)
        TRY(elf_file_open(trace->pt.kcore, &program->kcore));
    *ret = TAKE(program);
    return NULL;
}

void program_destroy(struct pt_program *program) {
    if (!program)
        return;
    for (size_t i = 0; program->modules && i < program->trace->code.modules.count; i++)
        symbols_close(program->modules[i]);
    free(program->modules);
    elf_file_close(program->kcore);
    x86_decoder_destroy(program->decoder_32);
    x86_decoder_destroy(program->decoder_64);
    pthread_mutex_destroy(&program->lock);
    free(program);
}

static bool is_earlier(const struct pt_image *image, uint32_t process, uint64_t time) {
    bool is_over = image->until <= time && image->until != UNKNOWN;
    return image->process < process || (image->process == process && is_over);
}

/// The first image of the process that lasts beyond `time`, or else its last.
static uint32_t image_at(const struct pt_recording *pt, uint32_t process, uint64_t time) {
    if (process == NO_ID)
        return NO_ID;
    const struct pt_image *images = pt->images->list.items;
    return (uint32_t)BISECT(i, 0, pt->images->list.count, is_earlier(&images[i], process, time));
}

uint32_t program_image(const struct weft_trace *trace, uint32_t process, uint64_t time,
                       uint64_t address) {
    uint32_t first = image_at(&trace->pt, process, time);
    for (uint32_t image = first; first != NO_ID && image - first < MOST_LATER_IMAGES; image++) {
        bool is_last = trace->pt.images->list.items[image].until == UNKNOWN;
        if ((!is_last || image != first) && pt_find_mapping(trace, image, address))
            return image;
        if (is_last)
            break;
    }
    return first;
}

const struct mapping *pt_find_mapping(const struct weft_trace *trace, uint32_t image,
                                      uint64_t address) {
    const struct pt_recording *pt = &trace->pt;
    const struct mapping *found =
        image == NO_ID || is_kernel_address(address)
            ? NULL
            : address_space_find(&pt->images->mappings, &pt->images->list.items[image].space,
                                 address);
    if (found)
        return found;
    // A kernel whose place is unknown claims every address.
    found = address_space_find(&pt->images->mappings, &pt->images->kernel, address);
    return found && (found->start || is_kernel_address(address)) ? found : NULL;
}

static struct weft_error *module_code(struct pt_program *program, uint32_t module, uint64_t offset,
                                      struct cursor *ret) {
    const struct code *code = &program->trace->code;
    struct module_symbols **symbols = &program->modules[module];
    if (!*symbols)
        TRY(symbols_open(&code->modules.items[module]->identity, &code->search, symbols));
    *ret = symbols_code(*symbols, offset);
    return NULL;
}

struct weft_error *program_code(struct pt_program *program, uint32_t image, uint64_t address,
                                struct cursor *ret) {
    *ret = program->kcore ? elf_bytes_at(program->kcore, address) : cursor_over(NULL, 0, false);
    if (cursor_left(ret))
        return NULL;
    const struct mapping *mapping = pt_find_mapping(program->trace, image, address);
    if (!mapping)
        return NULL;
    pthread_mutex_lock(&program->lock);
    struct weft_error *err = module_code(program, mapping->module, address + mapping->bias, ret);
    pthread_mutex_unlock(&program->lock);
    return err;
}
