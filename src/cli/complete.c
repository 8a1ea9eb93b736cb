#include "cli/complete.h"

#include "analysis/analysis.h"
#include "cli/options.h"
#include "table/write.h"

#include <ctype.h>

struct completion {
    const struct command *command;
    const char *word; ///< What is being typed.
    size_t kept;      ///< So many of its characters come before the part that is completed.
    struct strbuf kind, offers;
};

static void completion_free(struct completion *c) {
    strbuf_free(&c->kind);
    strbuf_free(&c->offers);
}

static void offer(struct completion *c, const char *name, const char *meaning) {
    if (starts_with(name, c->word + c->kept))
        strbuf_printf(&c->offers, "%.*s%s\t%s\n", (int)c->kept, c->word, name, meaning);
}

static void offer_commands(struct completion *c) {
    for (const struct command *const *command = commands; *command; command++)
        offer(c, (*command)->name, (*command)->summary);
}

static void offer_options(struct completion *c) {
    for (const struct option_group *const *group = c->command->groups; *group; group++) {
        for (const struct cli_option *option = (*group)->options; option->name; option++) {
            offer(c, option->name, option->help);
            char letter[] = {'-', option->letter, '\0'};
            if (strcmp(c->word, letter) == 0 && option_has_letter(c->command, option))
                offer(c, letter, option->help);
        }
    }
    offer(c, "--help", "show the options, columns and examples");
}

static struct weft_error *offer_words(struct completion *c, const char *words) {
    AUTO_FREE char *copy = strdup(words);
    TRY_ALLOC(copy);
    for (char *rest = copy; rest;)
        offer(c, strsep(&rest, " "), "");
    return NULL;
}

/// Completes the last name of a list or an expression. It offers the columns that every trace has,
/// since to read the trace could take long.
static struct weft_error *offer_columns(struct completion *c, const char *table_name) {
    size_t start = strlen(c->word);
    while (start > c->kept &&
           (isalnum((unsigned char)c->word[start - 1]) || c->word[start - 1] == '_'))
        start--;
    bool is_direction = start > c->kept && c->word[start - 1] == ':';
    c->kept = start;
    if (is_direction)
        return offer_words(c, "asc desc");
    if (!table_name)
        return NULL;
    AUTO(table_cleanup) struct weft_table *table = NULL;
    TRY(analysis_describe(table_name, &table));
    for (size_t i = 0; i < table->columns.count; i++)
        offer(c, table->columns.items[i].name, table->columns.items[i].help);
    return NULL;
}

static struct weft_error *offer_value(struct completion *c, const struct cli_option *option) {
    if (option->columns_of)
        return offer_columns(c, *option->columns_of ? option->columns_of : c->command->table);
    const char *comma = strrchr(c->word, ',');
    if (comma && option->kind == OPTION_COMMAS)
        c->kept = (size_t)(comma + 1 - c->word);
    if (option->words)
        return offer_words(c, option->words);
    for (size_t i = 0; option->name_at && option->name_at(i); i++)
        offer(c, option->name_at(i), "");
    if (strcmp(option->value, "FILE") == 0 || strcmp(option->value, "PATH") == 0)
        strbuf_add(&c->kind, "files");
    else if (strcmp(option->value, "DIR") == 0)
        strbuf_add(&c->kind, "folders");
    return NULL;
}

/// The option that takes a value, and whose name or letter is the first `length` bytes of `word`.
static const struct cli_option *option_with_value(const struct command *command, const char *word,
                                                  size_t length) {
    for (const struct option_group *const *group = command->groups; *group; group++) {
        for (const struct cli_option *option = (*group)->options; option->name; option++) {
            bool by_name = strlen(option->name) == length && !strncmp(option->name, word, length);
            bool by_letter =
                length == 2 && word[1] == option->letter && option_has_letter(command, option);
            if (option->value && (by_name || by_letter))
                return option;
        }
    }
    return NULL;
}

static struct weft_error *offer_flag(struct completion *c) {
    size_t length = strcspn(c->word, "=");
    if (!c->word[length]) {
        offer_options(c);
        return NULL;
    }
    const struct cli_option *option = option_with_value(c->command, c->word, length);
    c->kept = length + 1;
    return option ? offer_value(c, option) : NULL;
}

/// A trace comes first, unless all operands are traces.
static bool takes_path(const struct command *command, size_t operand) {
    return command->most_operands == SIZE_MAX ||
           (operand == 0 && strstr(command->operands, "TRACE"));
}

/// `name` is the word that names the command, and `last` the one that is being typed.
static struct weft_error *offer_argument(struct completion *c, char **words, char **name,
                                         char **last) {
    bool only_operands = false;
    size_t operands = 0;
    for (char **word = words; word <= last; word++) {
        bool is_flag = !only_operands && **word == '-' && ((*word)[1] || word == last);
        if (word == name)
            continue;
        if (!is_flag && c->command->runs_operands) {
            strbuf_printf(&c->kind, "command %td", word - words);
            return NULL;
        }
        if (is_flag && word == last)
            return offer_flag(c);
        only_operands |= strcmp(*word, "--") == 0;
        operands += !is_flag && word < last;
        const struct cli_option *option =
            is_flag ? option_with_value(c->command, *word, strlen(*word)) : NULL;
        if (option && option->kind != OPTION_LEVEL && ++word == last)
            return offer_value(c, option);
    }
    if (takes_path(c->command, operands))
        strbuf_add(&c->kind, "files");
    return NULL;
}

static struct weft_error *complete(struct completion *c, char **words, char **last) {
    c->word = *last;
    char **first = options_first_operand(words);
    if (first == last && **last != '-') {
        offer_commands(c);
        offer(c, "help", "show a command's options, columns and examples");
        if (!c->offers.length)
            strbuf_add(&c->kind, "files");
        return NULL;
    }
    if (first < last && strcmp(*first, "help") == 0) {
        if (first + 1 == last)
            offer_commands(c);
        return NULL;
    }
    const struct command *named = first < last ? command_find(*first) : NULL;
    c->command = named ? named : &summary_command;
    if (words == last)
        offer(c, "--version", "show the version");
    return offer_argument(c, words, named ? first : NULL, last);
}

struct weft_error *complete_show(char **words) {
    if (!*words)
        return error_usage("give at least an empty one", "there is no word to complete");
    char **last = words;
    while (last[1])
        last++;
    AUTO(completion_free) struct completion c = {0};
    TRY(complete(&c, words, last));
    strbuf_printf(&c.kind, "%s\n%s", c.kind.length ? "" : "words", strbuf_text(&c.offers));
    TRY_ALLOC(!c.offers.failed);
    return write_gathered(&c.kind, stdout);
}
