#include "export/sql/library.h"

#include "base/dynamic.h"

#include <pthread.h>

static struct sqlite_library functions;
static bool is_loaded;

const struct sqlite_library *const sqlite = &functions;

static void load(void) {
    void *file = dynamic_open("libsqlite3.so.0");
    if (!file)
        return;
#define LOCATE(name) {"sqlite3_" #name, &functions.name},
    const struct {
        const char *name;
        void *pointer;
    } wanted[] = {SQLITE_FUNCTIONS(LOCATE)};
#undef LOCATE
    is_loaded = true;
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        is_loaded &= dynamic_function(file, wanted[i].name, wanted[i].pointer);
    dynamic_function(file, "sqlite3_error_offset", &functions.error_offset);
}

struct weft_error *sqlite_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    TRY_ALLOC(is_loaded || dynamic_had_room());
    struct error_context context = {.remedy = "install libsqlite3-0"};
    return is_loaded ? NULL
                     : error_create(WEFT_ERROR_UNSUPPORTED, &context, "SQLite cannot be loaded");
}
