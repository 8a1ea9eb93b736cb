#include "cli/command.h"

#include "base/nearest.h"

const struct command *const commands[] = {
    &summary_command,  &info_command,
    &threads_command,  &executions_command,
    &waits_command,    &samples_command,
    &report_command,   &tree_command,
    &callers_command,  &topdown_command,
    &diff_command,     &query_command,
    &view_command,     &export_command,
    &annotate_command, &instructions_command,
    &calls_command,    &bundle_command,
    &record_command,   &events_command,
    &pmcstat_command,  NULL,
};

const struct command *command_find(const char *name) {
    for (const struct command *const *command = commands; *command; command++)
        if (strcmp((*command)->name, name) == 0)
            return *command;
    return NULL;
}

struct weft_error *command_unknown(const char *name) {
    struct nearest nearest = {.wanted = name};
    for (const struct command *const *command = commands; *command; command++)
        nearest_offer(&nearest, (*command)->name);
    nearest_offer(&nearest, "help");
    return nearest_error(&nearest, "command");
}
