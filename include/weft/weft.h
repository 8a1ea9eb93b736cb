/// weft: performance counters, thread by thread.
///
/// Open a trace, ask it for a table by name, and read the table's cells.
///
/// Errors. A function that can fail returns NULL on success, or an error that the caller frees
/// with weft_error_destroy(). Its results come last and are set only on success. The library
/// never prints, never exits and has no global state.
///
/// Options. An options struct starts with its own size, so that later releases can append
/// fields. Zero is the default of every field: `{.size = sizeof options}` is a valid struct,
/// and so is a NULL pointer. Options are not used after the call returns. A list is an array
/// that ends with NULL.
///
/// Threads. A trace is immutable, and threads may share it. A table belongs to one thread at a
/// time.
#ifndef WEFT_WEFT_H
#define WEFT_WEFT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEFT_API __attribute__((visibility("default")))
#define WEFT_MUST_CHECK __attribute__((warn_unused_result))

/// The library's version, as "MAJOR.MINOR.PATCH".
WEFT_API const char *weft_version(void);

// Errors and warnings ----------------------------------------------------------------------------

/// What went wrong, where, and what to do about it. Warnings have the same form.
/// Its strings may quote a trace: escape them before showing them in a terminal or a page.
struct weft_error;

enum weft_error_code {
    WEFT_ERROR_NO_MEMORY = 1, ///< An allocation failed.
    WEFT_ERROR_SYSTEM,        ///< The operating system refused something.
    WEFT_ERROR_USAGE,         ///< An option, a name or an expression is wrong.
    WEFT_ERROR_UNSUPPORTED,   ///< The input is no trace that this build reads.
    WEFT_ERROR_DAMAGED,       ///< The input is cut short or corrupt.
    WEFT_ERROR_LIMIT,         ///< The input is past one of the documented limits.
    WEFT_ERROR_NO_DATA,       ///< The trace, or the selection, lacks what was asked for.
    WEFT_ERROR_SYMBOLS,       ///< A file that names code is missing, wrong or corrupt.
    WEFT_ERROR_INEXACT,       ///< Events were lost, or a result is an estimate.
    WEFT_ERROR_CANCELLED,     ///< The progress callback asked to stop.
};

/// The kind of the error.
WEFT_API enum weft_error_code weft_error_code(const struct weft_error *error);

/// All of the error in one line: "FILE: offset 0x30: CAUSE; REMEDY". The strings of an error
/// live as long as it does.
WEFT_API const char *weft_error_message(const struct weft_error *error);

/// What happened, without the place or the remedy.
WEFT_API const char *weft_error_cause(const struct weft_error *error);

/// What the user can do, or NULL.
WEFT_API const char *weft_error_remedy(const struct weft_error *error);

/// The file that the error is about, or NULL.
WEFT_API const char *weft_error_file(const struct weft_error *error);

/// The byte offset in that file, or -1.
WEFT_API int64_t weft_error_offset(const struct weft_error *error);

/// Frees an error that a function returned. Accepts NULL.
WEFT_API void weft_error_destroy(struct weft_error *error);

// Traces -----------------------------------------------------------------------------------------

/// A recording of any supported format, read into one model.
struct weft_trace;

/// Parts of a trace that need not be loaded. Their columns may then be null.
enum weft_skip {
    WEFT_SKIP_STACKS = 1 << 0,       ///< Call chains: each sample keeps its own address alone.
    WEFT_SKIP_NAMES = 1 << 1,        ///< Function names, and so source lines too.
    WEFT_SKIP_LINES = 1 << 2,        ///< Source lines and inlined functions.
    WEFT_SKIP_CODE = 1 << 3,         ///< Addresses and modules, and so all of the above.
    WEFT_SKIP_SAMPLE_TIMES = 1 << 4, ///< The time, CPU and execution of each sample, and its code.
};

/// Reports that `done` of `total` units of `stage` are finished. It is called from the thread
/// that called the library. `total` is 0 if it is not known. Return false to cancel.
typedef bool weft_progress_fn(void *context, const char *stage, uint64_t done, uint64_t total);

struct weft_open_options {
    size_t size;   ///< sizeof this struct.
    bool strict;   ///< Fail on damage instead of keeping what can be read.
    unsigned jobs; ///< Most threads to use; 0 is one for each CPU. Results do not depend on it.
    unsigned skip; ///< Bits of enum weft_skip.

    const char *sysroot;            ///< The folder that stands for the traced machine's `/`.
    const char *const *symbol_dirs; ///< Further folders with binaries and debug files.
    const char *kallsyms;           ///< A copy of the traced kernel's /proc/kallsyms.
    const char *const *path_maps;   ///< "OLD=NEW": files under OLD are now under NEW.
    bool no_inline;                 ///< Count inlined code as the function that holds it.
    bool debuginfod;                ///< Ask the servers of DEBUGINFOD_URLS for missing files.

    weft_progress_fn *progress;
    void *progress_context;

    const char *const *event_names; ///< "OLD=NEW": the source or counter OLD is called NEW.
};

/// Reads a trace: a file, a folder, or "-" for standard input. Damage ends the reading with a
/// warning and keeps all that came before it, unless `strict` is set.
WEFT_API WEFT_MUST_CHECK struct weft_error *
weft_trace_open(const char *path, const struct weft_open_options *options, struct weft_trace **ret);

/// Frees the trace and everything borrowed from it. Close its tables first. Accepts NULL.
WEFT_API void weft_trace_close(struct weft_trace *trace);

/// The name of the trace's format, such as "perf".
WEFT_API const char *weft_trace_format(const struct weft_trace *trace);

/// Borrows the warning at `index`, counted from 0, or returns NULL past the last one.
WEFT_API const struct weft_error *weft_trace_warning(const struct weft_trace *trace, size_t index);

// Tables -----------------------------------------------------------------------------------------

/// The rows that answer one question about a trace. Cells are computed when they are read.
struct weft_table;

/// Each field takes the same text as the command line flag of that name (docs/commands.md).
struct weft_table_options {
    size_t size; ///< sizeof this struct.

    // Which part of the trace is counted.
    const char *tid;            ///< Thread ids and ranges: "12,20-29".
    const char *pid;            ///< Process ids, likewise.
    const char *cpu;            ///< CPUs, likewise.
    const char *comm;           ///< A glob over thread names.
    const char *const *sources; ///< Sample sources, by whole or common name.
    const char *time;           ///< "1.5s..2s"; either end may be left out.
    const char *during;         ///< An expression over the columns of "executions".
    bool idle;                  ///< Include the idle threads.
    bool target;                ///< Only the process that was recorded for, and its descendants.
    bool absolute_time;         ///< Times on the trace's own clock, not since its first event.

    // Which rows and columns come out.
    const char *const *metrics; ///< Further columns, each "NAME=EXPRESSION".
    const char *where;          ///< An expression over the table's columns.
    const char *sort;           ///< "COLUMN[:asc],..."; the default direction is descending.
    uint64_t limit;             ///< Most rows; 0 is all.
    const char *columns;        ///< "COLUMN,...".

    // For some tables only.
    const char *by;       ///< What one row stands for, wherever the command has --by.
    const char *function; ///< "callers", "annotate": a function's name, or a part of it.
    bool self;            ///< "report": leave out the totals.
    bool inverted;        ///< "tree": start from the leaves.
    uint64_t depth;       ///< "tree", "calls": most levels; 0 is all.
    bool instructions;    ///< "annotate": list instructions instead of source lines (--asm).
    const char *model;    ///< Wherever there are top-down shares: the CPU's model, or a list.
    const char *interval; ///< "topdown": a row for each slice of this length, as in "100ms".
    unsigned level;       ///< "topdown": 2 also shows the children of each share.

    // For "instructions". They hold for each thread.
    bool forwards;    ///< Oldest first; the default is newest first.
    bool events;      ///< Add the events to the instructions and errors.
    bool only_events; ///< Add them, and leave the instructions out.
    const char *id;   ///< The item to start at, in decimal or with "0x".
    uint64_t skip;    ///< Items of any kind to pass over first.
    uint64_t count;   ///< Most instructions; 0 is all.

    weft_progress_fn *progress;
    void *progress_context;
};

enum weft_type {
    WEFT_NULL,    ///< The trace does not establish the value. No column has this type.
    WEFT_INT,     ///< `integer`
    WEFT_UINT,    ///< `natural`
    WEFT_ADDRESS, ///< `natural`, written in hexadecimal.
    WEFT_REAL,    ///< `real`, always finite.
    WEFT_TEXT,    ///< `text`: any bytes but NUL. It lives as long as the table.
    WEFT_BOOL,    ///< `boolean`
};

/// A cell has its column's type, or WEFT_NULL.
struct weft_cell {
    enum weft_type type;
    union {
        int64_t integer;
        uint64_t natural;
        double real;
        const char *text;
        bool boolean;
    };
};

/// What weft_table_find_column() returns for a name that no column has.
#define WEFT_NO_COLUMN SIZE_MAX

/// The name of the table at `index`, counted from 0, or NULL past the last one.
WEFT_API const char *weft_table_name(size_t index);

/// Computes the table called `name`, such as "threads", "executions", "samples" or "report".
WEFT_API WEFT_MUST_CHECK struct weft_error *
weft_table_open(const struct weft_trace *trace, const char *name,
                const struct weft_table_options *options, struct weft_table **ret);

/// Frees the table and everything borrowed from it. Accepts NULL.
WEFT_API void weft_table_close(struct weft_table *table);

/// Borrows a warning about this result, such as why it is empty, or returns NULL past the last.
WEFT_API const struct weft_error *weft_table_warning(const struct weft_table *table, size_t index);

/// The number of rows.
WEFT_API size_t weft_table_row_count(const struct weft_table *table);

/// The number of columns.
WEFT_API size_t weft_table_column_count(const struct weft_table *table);

/// The index of the column called `name`, or WEFT_NO_COLUMN.
WEFT_API size_t weft_table_find_column(const struct weft_table *table, const char *name);

/// The column's name, or NULL if there is no such column.
WEFT_API const char *weft_table_column_name(const struct weft_table *table, size_t column);

/// The column's type, or WEFT_NULL if there is no such column.
WEFT_API enum weft_type weft_table_column_type(const struct weft_table *table, size_t column);

/// The column's unit: "ns", "count", "percent" or "". NULL if there is no such column.
WEFT_API const char *weft_table_column_unit(const struct weft_table *table, size_t column);

/// One line on what the column holds, or NULL if there is no such column.
WEFT_API const char *weft_table_column_help(const struct weft_table *table, size_t column);

/// One cell. It is null if the row or the column does not exist, or if memory ran out while it was
/// computed; weft_table_write() fails after that.
WEFT_API struct weft_cell weft_table_cell(const struct weft_table *table, size_t row,
                                          size_t column);

/// Writes every row to `file` as "text", "csv", "json" or "jsonl".
WEFT_API WEFT_MUST_CHECK struct weft_error *weft_table_write(const struct weft_table *table,
                                                             const char *format, FILE *file);

// SQL --------------------------------------------------------------------------------------------

/// Runs one SQLite statement that only reads, over the tables of weft_table_name()
/// (docs/query.md). The selection applies to those, and the options for rows and columns to the
/// result, which is a table like any other. While it runs, the progress has a `total` of 0.
WEFT_API WEFT_MUST_CHECK struct weft_error *weft_query(const struct weft_trace *trace,
                                                       const char *sql,
                                                       const struct weft_table_options *options,
                                                       struct weft_table **ret);

// Traced instructions ----------------------------------------------------------------------------

/// A position among the items of one thread of an Intel PT trace. Items are instructions, events
/// and errors. Their ids count from 0 without holes, oldest first. A cursor belongs to one thread
/// at a time; a trace may have any number of cursors.
struct weft_cursor;

enum weft_item_kind {
    WEFT_ITEM_NONE, ///< The cursor has no value.
    WEFT_ITEM_INSTRUCTION,
    WEFT_ITEM_EVENT,
    WEFT_ITEM_ERROR, ///< Instructions are missing here.
};

enum weft_event {
    WEFT_EVENT_NONE,        ///< The item is no event.
    WEFT_EVENT_DISABLED_SW, ///< An interrupt or a fault left the traced code.
    WEFT_EVENT_DISABLED_HW, ///< An instruction, such as a system call, left it.
    WEFT_EVENT_CPU_CHANGED, ///< weft_cursor_cpu() gives the new CPU.
    WEFT_EVENT_CLOCK_TICK,  ///< weft_cursor_tsc() gives the new time stamp.
    WEFT_EVENT_SYNC_POINT,  ///< The stream can be decoded from here on its own.
};

enum weft_seek {
    WEFT_SEEK_BEGINNING, ///< Offset 0 is the first item.
    WEFT_SEEK_CURRENT,
    WEFT_SEEK_END, ///< Offset 0 is the last item.
};

/// What the functions of a cursor return for a value that the trace does not establish.
#define WEFT_UNKNOWN UINT64_MAX

/// The tid of the traced thread at `index`, counted from 0, or WEFT_UNKNOWN past the last one.
WEFT_API uint64_t weft_trace_traced_tid(const struct weft_trace *trace, size_t index);

/// Opens a cursor that stands on the thread's last item and moves backwards.
WEFT_API WEFT_MUST_CHECK struct weft_error *
weft_cursor_open(const struct weft_trace *trace, uint64_t tid, struct weft_cursor **ret);

/// Close a trace's cursors before the trace. Accepts NULL.
WEFT_API void weft_cursor_close(struct weft_cursor *cursor);

/// The number of items.
WEFT_API uint64_t weft_cursor_item_count(const struct weft_cursor *cursor);

/// Sets the direction of weft_cursor_next() and weft_cursor_read().
WEFT_API void weft_cursor_set_forwards(struct weft_cursor *cursor, bool forwards);

/// Whether the cursor moves from older items to newer ones.
WEFT_API bool weft_cursor_is_forwards(const struct weft_cursor *cursor);

/// Moves by one item. Returns whether the cursor still has a value.
WEFT_API bool weft_cursor_next(struct weft_cursor *cursor);

/// Moves to `offset` items after `origin`, whatever the direction. Outside the trace the cursor
/// has no value, and the result is false.
WEFT_API bool weft_cursor_seek(struct weft_cursor *cursor, int64_t offset, enum weft_seek origin);

/// Moves to an item. If there is no such id, it returns false and does not move.
WEFT_API bool weft_cursor_go_to(struct weft_cursor *cursor, uint64_t id);

/// Whether an item has this id.
WEFT_API bool weft_cursor_has_id(const struct weft_cursor *cursor, uint64_t id);

/// Whether the cursor stands on an item.
WEFT_API bool weft_cursor_has_value(const struct weft_cursor *cursor);

/// Copies the addresses of up to `capacity` instructions, from the current item on, and moves past
/// them. It stops on any other kind of item. Returns how many it copied; the rest of the array is
/// then undefined. This is many times faster than a call for each.
WEFT_API size_t weft_cursor_read(struct weft_cursor *cursor, uint64_t *addresses, size_t capacity);

/// Borrows the reason why a move inside the trace first failed, or returns NULL. Moving decodes,
/// and so can run out of memory. The reason stays, so one check after many moves is enough.
WEFT_API const struct weft_error *weft_cursor_failure(const struct weft_cursor *cursor);

/// The id of the current item, or WEFT_UNKNOWN.
WEFT_API uint64_t weft_cursor_id(const struct weft_cursor *cursor);

/// The kind of the current item.
WEFT_API enum weft_item_kind weft_cursor_kind(const struct weft_cursor *cursor);

/// The address of an instruction, or that at which an error arose; else WEFT_UNKNOWN.
WEFT_API uint64_t weft_cursor_address(const struct weft_cursor *cursor);

/// Which event the current item is.
WEFT_API enum weft_event weft_cursor_event(const struct weft_cursor *cursor);

/// The words for an event, such as "CPU core changed", or NULL.
WEFT_API const char *weft_event_name(enum weft_event event);

/// The text of an error, which lives until the cursor moves; NULL for any other item.
WEFT_API const char *weft_cursor_error(struct weft_cursor *cursor);

/// The CPU of the current item, or WEFT_UNKNOWN.
WEFT_API uint64_t weft_cursor_cpu(const struct weft_cursor *cursor);

/// The last reading of the time stamp counter at or before the item, or WEFT_UNKNOWN.
WEFT_API uint64_t weft_cursor_tsc(const struct weft_cursor *cursor);

/// Nanoseconds since the trace's first event, as in tables, or WEFT_UNKNOWN. Between two readings
/// of the clock it is an estimate, which never leaves the item's execution.
WEFT_API uint64_t weft_cursor_time(const struct weft_cursor *cursor);

// Diffs ------------------------------------------------------------------------------------------

/// Each of the last four fields is the command line flag of that name (docs/diff.md).
struct weft_diff_options {
    size_t size;                          ///< sizeof this struct.
    const struct weft_open_options *open; ///< How each trace is read.
    /// Which part of each trace is counted, `by`, and which rows and columns come out.
    const struct weft_table_options *table;

    const char *fail_if;        ///< A condition, whose result is the column "failed".
    const char *const *renames; ///< "OLD=NEW": the thread, module or function OLD matches NEW.
    bool total;                 ///< Count code with all that it calls.
    bool exact_names;           ///< Keep numbered threads, library versions and clones apart.
};

/// Gives the table of what changed from one list of traces to another. The traces are read one at
/// a time, and their warnings are among the table's.
WEFT_API WEFT_MUST_CHECK struct weft_error *weft_diff(const char *const *before,
                                                      const char *const *after,
                                                      const struct weft_diff_options *options,
                                                      struct weft_table **ret);

// Exports ----------------------------------------------------------------------------------------

/// Takes a warning, which lives only during the call.
typedef void weft_warning_fn(void *context, const struct weft_error *warning);

struct weft_export_options {
    size_t size; ///< sizeof this struct.
    /// Which part of the trace is written, and `model`. For "html", `limit` is the most rows
    /// before bins take their place; the other fields for rows and columns are unused.
    const struct weft_table_options *selection;

    weft_progress_fn *progress;
    weft_warning_fn *warn;
    void *context; ///< For both.

    bool waits; ///< "folded", "pprof", "callgrind": the time off the CPU, in place of the samples.
    bool embed_code; ///< "html": include the source text of the sampled functions.
};

/// The name of the export format at `index`, counted from 0, or NULL past the last one.
WEFT_API const char *weft_export_format_name(size_t index);

/// Writes the trace in another tool's format, such as "otf2" (docs/export.md). The output appears
/// whole or not at all. A file is replaced, and "-" is standard output; a folder must be new or
/// empty.
WEFT_API WEFT_MUST_CHECK struct weft_error *weft_export(const struct weft_trace *trace,
                                                        const char *format, const char *path,
                                                        const struct weft_export_options *options);

#ifdef __cplusplus
}
#endif

#endif
