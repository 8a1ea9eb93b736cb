#include "cli/options.h"

#include "base/nearest.h"
#include "table/quantity.h"

#include <limits.h>

/// A word that starts with a dash, taken apart.
struct flag {
    const char *word;
    size_t length;     ///< Of the option's name or letter, with its dashes.
    const char *value; ///< What was joined to it, or NULL.
};

/// A query may start with a comment, "-- like this".
static bool is_flag(const char *word) {
    return word[0] == '-' && word[1] && !starts_with(word, "-- ");
}

static struct flag split_flag(const char *word) {
    size_t length = word[1] == '-' ? strcspn(word, "=") : 2;
    const char *rest = word + length;
    return (struct flag){word, length, *rest ? rest + (*rest == '=') : NULL};
}

static bool is_spelled(const char *name, const char *text, size_t length) {
    return strlen(name) == length && strncmp(name, text, length) == 0;
}

static const struct cli_option *options_by_letter(const struct command *command, char letter) {
    for (const struct option_group *const *group = command->groups; *group; group++) {
        for (const struct cli_option *option = (*group)->options; option->name; option++) {
            if (option->letter == letter)
                return option;
        }
    }
    return NULL;
}

bool option_has_letter(const struct command *command, const struct cli_option *option) {
    return option->letter && options_by_letter(command, option->letter) == option;
}

static const struct cli_option *find_option(const struct command *command, struct flag flag) {
    if (command->own_syntax)
        return NULL;
    for (const struct option_group *const *group = command->groups; *group; group++) {
        for (const struct cli_option *option = (*group)->options; option->name; option++) {
            if (is_spelled(option->name, flag.word, flag.length))
                return option;
            if (is_spelled(option->name + 1, flag.word, strcspn(flag.word, "=")))
                return NULL; // "-output" lacks a dash; it is not "-o utput".
        }
    }
    return options_by_letter(command, flag.word[1]);
}

ERROR_RESULT static struct weft_error *see_help(struct invocation *invocation, const char *cause,
                                                const char *subject) {
    const struct command *command = invocation->command;
    const char *remedy = arena_printf(&invocation->arena, "the usage is 'weft %s %s'; see --help",
                                      command->name, command->operands);
    TRY_ALLOC(remedy);
    return error_usage(remedy, "%s '%s'", cause, subject);
}

ERROR_RESULT static struct weft_error *unknown_option(struct invocation *invocation,
                                                      struct flag flag) {
    const char *name = arena_copy(&invocation->arena, flag.word, strcspn(flag.word, "="));
    TRY_ALLOC(name);
    AUTO(strbuf_free) struct strbuf remedy = {0};
    for (const struct command *const *other = commands; *other; other++)
        if (find_option(*other, flag))
            strbuf_printf(&remedy, "%s%s", remedy.length ? ", " : "it belongs to ", (*other)->name);
    if (remedy.length)
        return error_usage(remedy.data, "%s has no option '%s'", invocation->command->name, name);

    // Dashes would make any two short names seem near.
    AUTO(nearest_free) struct nearest nearest = {.wanted = name + strspn(name, "-")};
    for (const struct option_group *const *group = invocation->command->groups; *group; group++)
        for (const struct cli_option *option = (*group)->options; option->name; option++)
            nearest_offer(&nearest, option->name + 2);
    nearest_offer(&nearest, "help");
    if (!nearest.best)
        return see_help(invocation, "unknown option", name);
    strbuf_printf(&remedy, "did you mean '--%s'?", nearest.best);
    return error_usage(remedy.data, "unknown option '%s'", name);
}

static struct weft_error *parse_count(const struct cli_option *option, const char *text,
                                      uint64_t most, uint64_t *ret) {
    struct quantity count = {0};
    AUTO(error_cleanup)
    struct weft_error *err = quantity_starts(text) ? quantity_scan(text, &count) : NULL;
    if (err || count.value.type != WEFT_INT || text[count.length] || count.is_time)
        return error_usage(NULL, "%s takes a whole number from 0, not '%s'", option->name, text);
    if (count.value.natural > most)
        return error_usage(NULL, "%s is too large for %s", text, option->name);
    *ret = count.value.natural;
    return NULL;
}

static struct weft_error *append_to_list(struct arena *arena, const char *const **list,
                                         const char *value) {
    size_t count = 0;
    while (*list && (*list)[count])
        count++;
    const char **longer = arena_alloc(arena, (count + 2) * sizeof *longer);
    TRY_ALLOC(longer);
    for (size_t i = 0; i < count; i++)
        longer[i] = (*list)[i];
    longer[count] = value;
    *list = longer;
    return NULL;
}

static struct weft_error *store_text(struct arena *arena, const struct cli_option *option,
                                     const char **field, const char *value) {
    if (*field && option->kind == OPTION_ONCE)
        return error_usage("give it once", "%s is given twice", option->name);
    if (*field && option->kind == OPTION_COMMAS)
        value = arena_printf(arena, "%s,%s", *field, value);
    else if (*field && option->kind == OPTION_CONDITION)
        value = arena_printf(arena, "(%s) and (%s)", *field, value);
    TRY_ALLOC(value);
    *field = value;
    return NULL;
}

static struct weft_error *store(struct invocation *invocation, const struct cli_option *option,
                                const char *value) {
    void *field = (char *)invocation->args + option->offset;
    uint64_t small = 0;
    switch (option->kind) {
    case OPTION_SWITCH:
        *(bool *)field = true;
        return NULL;
    case OPTION_DIVIDER:
        if (*(uint64_t *)field != UNKNOWN)
            return error_usage("give it once", "%s is given twice", option->name);
        *(uint64_t *)field = invocation->operands.count;
        return NULL;
    case OPTION_COUNT:
        return parse_count(option, value, INT64_MAX, field);
    case OPTION_SMALL:
    case OPTION_LEVEL:
        TRY(parse_count(option, value, UINT_MAX, &small));
        *(unsigned *)field = (unsigned)small;
        return NULL;
    case OPTION_LIST:
        return append_to_list(&invocation->arena, field, value);
    default:
        return store_text(&invocation->arena, option, field, value);
    }
}

/// Reads the option at `*words`, and leaves that at the last word which it took.
static struct weft_error *take_option(struct invocation *invocation, char *const **words) {
    struct flag flag = split_flag(**words);
    const struct cli_option *option = find_option(invocation->command, flag);
    while (option && option->kind == OPTION_SWITCH && flag.length == 2 && flag.value &&
           options_by_letter(invocation->command, flag.word[2])) { // As in "-fc5".
        TRY(store(invocation, option, ""));
        const char *rest = arena_printf(&invocation->arena, "-%s", flag.word + 2);
        TRY_ALLOC(rest);
        flag = split_flag(rest);
        option = options_by_letter(invocation->command, rest[1]);
    }
    if (!option)
        return unknown_option(invocation, flag);
    if (!option->value) {
        if (flag.value)
            return error_usage(NULL, "%s takes no value, but has '%s'", option->name, flag.value);
        return store(invocation, option, "");
    }
    if (option->kind == OPTION_LEVEL)
        return store(invocation, option, flag.value ? flag.value : "1");
    const char *next = (*words)[1];
    if (!flag.value && next && !starts_with(next, "--"))
        flag.value = *++*words;
    if (!flag.value || !*flag.value)
        return error_usage(NULL, "%s needs a value: %s %s", option->name, option->name,
                           option->value);
    return store(invocation, option, flag.value);
}

static bool asks_for_help(const struct command *command, char *const *words) {
    for (; *words && strcmp(*words, "--") != 0; words++) {
        if (strcmp(*words, "--help") == 0 || strcmp(*words, "-h") == 0)
            return true;
        if (!command->runs_operands)
            continue;
        if (!is_flag(*words))
            break;
        const struct cli_option *option = find_option(command, split_flag(*words));
        words +=
            option && option->value && !split_flag(*words).value && words[1] && !is_flag(words[1]);
    }
    return false;
}

struct weft_error *options_parse(const struct command *command, char *const *words,
                                 struct invocation *invocation) {
    *invocation =
        (struct invocation){.command = command, .wants_help = asks_for_help(command, words)};
    if (invocation->wants_help)
        return NULL;
    if (command->own_syntax) {
        for (; *words; words++)
            TRY_ALLOC(vec_push(&invocation->operands, *words));
        return NULL;
    }
    invocation->args = arena_alloc(&invocation->arena, command->args_size);
    TRY_ALLOC(invocation->args);
    if (command->defaults)
        memcpy(invocation->args, command->defaults, command->args_size);

    for (bool only_operands = false; *words; words++) {
        if (only_operands || !is_flag(*words))
            TRY_ALLOC(vec_push(&invocation->operands, *words));
        else if (strcmp(*words, "--") == 0)
            only_operands = true;
        else
            TRY(take_option(invocation, &words));
        only_operands |= command->runs_operands && invocation->operands.count;
    }
    if (invocation->operands.count < command->least_operands)
        return see_help(invocation, "an operand is missing after", command->name);
    if (invocation->operands.count > command->most_operands)
        return see_help(invocation, "unexpected operand",
                        invocation->operands.items[command->most_operands]);
    return NULL;
}

static bool takes_next_word(const char *word) {
    struct flag flag = split_flag(word);
    for (const struct command *const *command = commands; *command; command++) {
        const struct cli_option *option = find_option(*command, flag);
        if (option)
            return option->value && option->kind != OPTION_LEVEL && !flag.value;
    }
    return false;
}

char **options_first_operand(char **words) {
    bool ended = false;
    for (; *words && (ended || is_flag(*words)); words++) {
        ended |= strcmp(*words, "--") == 0;
        if (words[1] && takes_next_word(*words))
            words++;
    }
    return words;
}

void invocation_free(struct invocation *invocation) {
    vec_free(&invocation->operands);
    arena_free(&invocation->arena);
}
