/// What the dumps share: the loop over threads, LLVM's way to lay out JSON, and LLDB's way to say
/// where an address is.
#pragma once

#include "analysis/traced_code.h"
#include "analysis/traced_items.h"
#include "base/strbuf.h"
#include "compat/lldb/lldb.h"

struct dump {
    const struct weft_trace *trace;
    const struct weft_table_options *selection;
    struct lldb_options options;
    struct traced_threads threads;
    struct traced_code code;
    uint32_t index; ///< Of the thread at hand, for pt_thread_at().

    FILE *file;
    struct strbuf out; ///< What has not yet gone to `file`.
    size_t nesting;    ///< Of JSON.
    bool has_member;   ///< The innermost array or object.
};

struct dump_kind {
    struct weft_error *(*write_thread)(struct dump *d);
    bool is_object; ///< A thread's JSON is one object, and needs no array unless there are more.
};

MUST_CHECK struct weft_error *dump_threads(const struct weft_trace *trace,
                                           const struct weft_table_options *selection,
                                           const struct lldb_options *options, FILE *file,
                                           struct dump_kind kind);

/// Passes the text on if enough has gathered.
MUST_CHECK struct weft_error *dump_flow(struct dump *d);

/// Two spaces for each level. Beyond a depth that nobody reads, lines grow no longer.
void dump_indent(struct dump *d, size_t levels);

enum {
    MOST_INDENTED_LEVELS = 500,
};

/// "thread #2: tid = 3497496", and a newline.
void dump_heading(struct dump *d);

// JSON. `key` is NULL in an array.

/// Starts a member, whose value the caller appends to `out`.
void dump_key(struct dump *d, const char *key);
void dump_open(struct dump *d, const char *key, char bracket);
void dump_close(struct dump *d, char bracket);
/// UNKNOWN and NULL are null.
void dump_number(struct dump *d, const char *key, uint64_t value);
void dump_string(struct dump *d, const char *key, const char *text);
/// A number as a string.
void dump_digits(struct dump *d, const char *key, uint64_t value);
/// Adds the tid to an object, if the array holds those of several threads.
void dump_owner(struct dump *d);

// Places in the code.

/// "m.out`foo()"
void dump_function(struct dump *d, const struct scope *scope);

/// "m.out`foo() + 65 at main.cpp:12:21"
void dump_place(struct dump *d, uint32_t site);

/// The same without the module, and as "<+65> at main.cpp:12:21" if it is in the scope `function`.
void dump_place_from(struct dump *d, uint32_t id, uint32_t function);
