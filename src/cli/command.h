/// Commands and their options, as tables. Parsing, help, completion and the man pages work from
/// these alone.
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum exit_status {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_DAMAGED = 3,
    STATUS_LIMIT = 4,
};

/// How an option is stored in its field, and what giving it again does.
enum option_kind {
    OPTION_SWITCH,    ///< bool
    OPTION_COUNT,     ///< uint64_t; the last one holds.
    OPTION_SMALL,     ///< unsigned; the last one holds.
    OPTION_LEVEL,     ///< unsigned; 1 unless a value follows "=".
    OPTION_TEXT,      ///< const char *; the last one holds.
    OPTION_ONCE,      ///< const char *; a second one is an error.
    OPTION_COMMAS,    ///< const char *; all are joined with commas.
    OPTION_CONDITION, ///< const char *; all are joined with "and".
    OPTION_LIST,      ///< const char *const *; all of them, and then NULL.
    OPTION_DIVIDER,   ///< uint64_t, UNKNOWN by default: the operands before it. It has no value.
};

struct cli_option {
    const char *name;  ///< With its two dashes. NULL ends a list.
    const char *value; ///< What help calls its value, or NULL for a switch.
    enum option_kind kind;
    unsigned offset; ///< Of its field in the command's arguments.
    const char *help;
    char letter; ///< Its short form, or 0.

    // What completion offers. With none of these, a `value` of FILE, PATH or DIR offers paths.
    const char *words;                    ///< Its values, separated by spaces.
    const char *(*name_at)(size_t index); ///< Gives each of its values, and then NULL.
    const char *columns_of;               ///< It names columns of this table, or of OWN_TABLE.
};

#define OWN_TABLE ""

struct option_group {
    const char *title;
    const struct cli_option *options;
};

struct example {
    const char *line; ///< NULL ends a list.
    const char *purpose;
};

/// One run of a command.
struct invocation {
    const struct command *command;
    void *args; ///< The command's defaults, overlaid with the options that were given.
    VEC(const char *) operands;
    bool wants_help;
    int status; ///< Left 0, the exit status follows from what the command returns.
    struct arena arena;
};

struct command {
    const char *name;
    const char *summary;     ///< One line, in lower case.
    const char *description; ///< Whole sentences.
    const char *operands;    ///< As the usage line shows them.
    size_t least_operands, most_operands;
    bool runs_operands; ///< They are a command line, so options end at the first of them.
    const struct option_group *const *groups; ///< Ends with NULL.
    const struct example *examples;
    const char *table; ///< The table that it writes, whose columns help lists, or NULL.
    bool own_syntax;   ///< It gets all its words as operands, and `groups` serve only its help.

    const void *defaults;
    size_t args_size;
    struct weft_error *(*run)(struct invocation *invocation);
};

/// In the order of the help, and then NULL.
extern const struct command *const commands[];

extern const struct command annotate_command, bundle_command, callers_command, calls_command,
    diff_command, events_command, executions_command, export_command, info_command,
    instructions_command, pmcstat_command, query_command, record_command, report_command,
    samples_command, summary_command, threads_command, topdown_command, tree_command, view_command,
    waits_command;

/// The command called `name`, or NULL.
const struct command *command_find(const char *name);

/// The error for a name that no command has.
ERROR_RESULT struct weft_error *command_unknown(const char *name);
