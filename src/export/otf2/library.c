#include "export/otf2/library.h"

#include "base/dynamic.h"

/// libotf2 has one error callback for the whole process, so this cannot be an export's own.
static OTF2_ErrorCode *first_error(void) {
    static _Thread_local OTF2_ErrorCode code;
    return &code;
}

static OTF2_ErrorCode note_error(void *context, const char *file, uint64_t line,
                                 const char *function, OTF2_ErrorCode code, const char *format,
                                 va_list args) {
    (void)context, (void)file, (void)line, (void)function, (void)format, (void)args;
    if (*first_error() == OTF2_SUCCESS && code > OTF2_SUCCESS) // Warnings are negative.
        *first_error() = code;
    return code;
}

OTF2_ErrorCode otf2_library_take_error(void) {
    OTF2_ErrorCode code = *first_error();
    *first_error() = OTF2_SUCCESS;
    return code;
}

struct weft_error *otf2_library_load(struct otf2_library *library) {
    // Debian's name, and then the library's own.
    void *file = dynamic_open("libopen-trace-format2.so.10");
    file = file ? file : dynamic_open("libotf2.so.10");
    file = file ? file : dynamic_open("libotf2.so");
    TRY_ALLOC(file || dynamic_had_room());
#define LOCATE(field, function) {#function, &library->field},
    const struct {
        const char *name;
        void *pointer;
    } functions[] = {OTF2_FUNCTIONS(LOCATE)};
#undef LOCATE
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        struct error_context context = {.remedy = "install libopen-trace-format2-10"};
        if (!file || !dynamic_function(file, functions[i].name, functions[i].pointer))
            return error_create(WEFT_ERROR_UNSUPPORTED, &context, "libotf2 3 cannot be loaded");
    }
    library->error_register_callback(note_error, NULL);
    otf2_library_take_error();
    return NULL;
}
