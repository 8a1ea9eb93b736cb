#include "markdown.h"

#include "base/strbuf.h"
#include "support/test.h"

struct page {
    const char *name;
    VEC(const char *) lines;
};

static void page_free(struct page *page) {
    vec_free(&page->lines);
}

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " ");
}

const char *weft_arguments(const char *command) {
    static const char *const prefixes[] = {"sudo ", "./", "build/"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        command += starts_with(command, prefixes[i]) ? strlen(prefixes[i]) : 0;
    bool is_weft = strcmp(command, "weft") == 0 || starts_with(command, "weft ");
    return is_weft ? command + strlen("weft") : NULL;
}

static size_t command_length(const char *text) {
    size_t at = 0;
    for (char quote = 0; text[at]; at++) {
        bool after_space = at == 0 || text[at - 1] == ' ';
        if (quote != '\'' && text[at] == '\\' && text[at + 1])
            at++;
        else if (quote)
            quote = (char)(text[at] == quote ? 0 : quote);
        else if (strchr("'\"", text[at]))
            quote = text[at];
        else if (strchr("|;", text[at]) || (after_space && strchr("#&", text[at])))
            break;
    }
    return at;
}

void shown_add_line(struct shown_commands *shown, const char *line, const char *place,
                    bool has_needs) {
    line = skip_spaces(line);
    for (const char *at = line; *at && *at != '#'; at += strspn(at, "|;& ")) {
        size_t length = command_length(at);
        bool is_alone = at == line && (!at[length] || at[length] == '#');
        while (length && at[length - 1] == ' ')
            length--;
        struct shown_command command = {arena_copy(&shown->arena, at, length), place, is_alone,
                                        has_needs};
        assert_true(vec_push(&shown->list, command));
        at += length;
    }
}

static bool follows_needs(const struct page *page, size_t line) {
    while (line && !*page->lines.items[line - 1])
        line--;
    return line && starts_with(page->lines.items[line - 1], "<!-- needs ");
}

/// The block's lines are `from` up to `to`.
static void add_block(struct shown_commands *shown, const struct page *page, size_t from, size_t to,
                      bool is_shell, bool has_needs) {
    bool has_prompts = false;
    for (size_t i = from; i < to; i++) {
        has_prompts |= starts_with(skip_spaces(page->lines.items[i]), "$ ");
        is_shell |= weft_arguments(skip_spaces(page->lines.items[i])) != NULL;
    }
    for (size_t i = from; i < to; i++) {
        const char *line = skip_spaces(page->lines.items[i]);
        if (has_prompts ? !starts_with(line, "$ ") : !is_shell)
            continue;
        const char *place = arena_printf(&shown->arena, "%s:%zu", page->name, i + 1);
        AUTO(strbuf_free) struct strbuf whole = {0};
        strbuf_add(&whole, line + has_prompts);
        while (ends_with(strbuf_text(&whole), "\\") && i + 1 < to) {
            strbuf_truncate(&whole, whole.length - 1);
            strbuf_add(&whole, skip_spaces(page->lines.items[++i]));
        }
        shown_add_line(shown, strbuf_text(&whole), place, has_needs);
    }
}

void shown_add_page(struct shown_commands *shown, const char *name, const char *text) {
    AUTO(page_free) struct page page = {name};
    for (char *rest = arena_copy(&shown->arena, text, strlen(text)); rest;) {
        const char *line = strsep(&rest, "\n");
        assert_true(vec_push(&page.lines, line));
    }
    const char **lines = page.lines.items;
    for (size_t start = 0, end = 1; start < page.lines.count; start = end++) {
        const char *fence = skip_spaces(lines[start]);
        if (starts_with(fence, "```")) {
            while (end < page.lines.count && !starts_with(skip_spaces(lines[end]), "```"))
                end++;
            bool is_shell = strcmp(fence, "```sh") == 0;
            if (is_shell || strcmp(fence, "```") == 0 || strcmp(fence, "```console") == 0)
                add_block(shown, &page, start + 1, end, is_shell, follows_needs(&page, start));
            end++;
        } else if (starts_with(lines[start], "    ")) {
            while (end < page.lines.count && starts_with(lines[end], "    "))
                end++;
            add_block(shown, &page, start, end, false, follows_needs(&page, start));
        }
    }
}

void shown_free(struct shown_commands *shown) {
    vec_free(&shown->list);
    arena_free(&shown->arena);
}
