/// The names that an export writes, numbered. Each is valid UTF-8 on one line, escaped as in a
/// terminal, since that is where the other tool may print it.
#pragma once

#include "base/strbuf.h"
#include "model/trace.h"

/// What stands for a name that the trace does not give.
#define UNKNOWN_NAME "[unknown]"

/// A zeroed one is empty. The name 0 is "". Failure sticks, and gives that name.
struct names {
    struct strpool pool; ///< From the name 1 on.
    struct series of_function;
    struct strbuf scratch;
    bool failed;
};

/// The id of a text, which may be NULL for "".
uint32_t names_add(struct names *names, const char *text);

/// Code that has no name is "[MODULE]". Either may be NULL.
uint32_t names_of_code(struct names *names, const char *function, const char *module);

/// The same for a function of the model.
uint32_t names_of_function(struct names *names, const struct code *code, uint32_t function);

/// The thread's last name, as in `weft threads`.
uint32_t names_of_thread(struct names *names, const struct weft_trace *trace, uint32_t thread);

/// The name of a process's main thread. `process` may be NO_ID.
uint32_t names_of_process(struct names *names, const struct weft_trace *trace, uint32_t process);

static inline size_t names_count(const struct names *names) {
    return names->pool.strings.count + 1;
}

static inline struct text names_get(const struct names *names, uint32_t id) {
    return id ? names->pool.strings.items[id - 1] : text_of("");
}

static inline const char *names_text(const struct names *names, uint32_t id) {
    return names_get(names, id).data;
}

void names_free(struct names *names);
