#include "cli/complete.h"
#include "cli/help.h"
#include "cli/interrupt.h"
#include "cli/options.h"
#include "cli/query.h"
#include "cli/terminal.h"

#include <unistd.h>

static bool is_word(const char *word, const char *spelling) {
    return word && strcmp(word, spelling) == 0;
}

/// A missing file is taken as a trace, rather than a mistyped command, if its name is a file's.
static bool is_trace(const char *word) {
    return is_word(word, "-") || strpbrk(word, "./") || access(word, F_OK) == 0;
}

static struct weft_error *run_help(const char *topic) {
    if (!topic || is_word(topic, "help") || *topic == '-')
        return help_show(NULL);
    const struct command *command = command_find(topic);
    return command ? help_show(command) : command_unknown(topic);
}

/// `words` are the arguments after the program's name. The command's name is taken out of them.
static struct weft_error *run(char **words, struct invocation *invocation) {
    if (is_word(words[0], "--version") || is_word(words[0], "-V"))
        return help_show_version();
    if (is_word(words[0], "__complete"))
        return complete_show(words + 1);
    if (!words[0] && access(DEFAULT_TRACE, F_OK) != 0)
        return help_show(NULL);

    char **first = options_first_operand(words);
    if (is_word(*first, "help"))
        return run_help(first[1]);
    const struct command *named = *first ? command_find(*first) : NULL;
    if (named) {
        for (; *first; first++)
            first[0] = first[1];
    } else if (*first && !is_trace(*first)) {
        return command_unknown(*first);
    }

    TRY(options_parse(named ? named : &summary_command, words, invocation));
    if (invocation->wants_help)
        return help_show(named);
    if (invocation->command != &record_command) // Its command must find the signals unchanged.
        interrupt_install();
    return invocation->command->run(invocation);
}

int main(int argc, char **argv) {
    AUTO(invocation_free) struct invocation invocation = {0};
    AUTO(error_cleanup) struct weft_error *err = run(argv + (argc > 0), &invocation);
    if (err)
        terminal_error(err);
    if (!err || invocation.status)
        return invocation.status;
    return err->code == WEFT_ERROR_USAGE ? STATUS_USAGE : STATUS_FAILED;
}
