#include "analysis/diff_names.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"

enum {
    RUST_HASH_DIGITS = 16,
};

/// What compilers append to the name of a part or a copy of a function. A number may follow the
/// first two, and must follow the rest.
static const char *const clone_suffixes[] = {
    ".cold",      ".localalias", ".constprop.", ".isra.",        ".part.",
    ".lto_priv.", ".clone.",     ".llvm.",      ".specialized.", ".__uniq.",
};

/// The length of the suffix that starts here, or 0. C++ and Rust names have theirs in brackets.
static size_t suffix_length(const char *text) {
    if (starts_with(text, " [clone .") || starts_with(text, " (.llvm.")) {
        size_t length = strcspn(text, "])");
        // An outlined OpenMP region is other code than the function that holds it.
        return text[length] && !starts_with(text, " [clone ._omp") ? length + 1 : 0;
    }
    for (size_t i = 0; *text == '.' && i < COUNT_OF(clone_suffixes); i++) {
        if (!starts_with(text, clone_suffixes[i]))
            continue;
        size_t length = strlen(clone_suffixes[i]);
        bool numbered = text[length - 1] == '.';
        size_t dot = !numbered && text[length] == '.';
        size_t digits = strspn(text + length + dot, DIGITS);
        length += digits ? dot + digits : 0;
        if ((digits || !numbered) && strchr(".@", text[length]))
            return length;
    }
    return 0;
}

static void add_function(struct strbuf *out, const char *name) {
    for (const char *at = name; *at;) {
        size_t length = at == name ? 0 : suffix_length(at);
        if (starts_with(at, "@@") && at != name && *name != '?') // A version, unless it is MSVC's.
            return;
        if (!length)
            strbuf_add_char(out, *at);
        at += MAX(length, 1);
    }
}

/// `name` is not followed by a digit.
static void add_without_numbers(struct strbuf *out, struct text name) {
    for (size_t at = 0; at < name.length;) {
        size_t digits = strspn(name.data + at, DIGITS);
        strbuf_add_bytes(out, digits ? "*" : name.data + at, 1);
        at += MAX(digits, 1);
    }
}

/// The length of `stem` without a version or a hash at its end: "libc-2.31", "libpython3.11".
static size_t unversioned_length(struct text stem) {
    size_t end = stem.length;
    while (end && strchr(HEX_DIGITS, stem.data[end - 1]))
        end--;
    if (end > 1 && stem.length - end == RUST_HASH_DIGITS && stem.data[end - 1] == '-')
        return end - 1;
    bool dotted = false;
    for (end = stem.length; end && strchr(DIGITS ".", stem.data[end - 1]); end--)
        dotted |= stem.data[end - 1] == '.';
    if (end < 2 || end == stem.length)
        return stem.length;
    return stem.data[end - 1] == '-' ? end - 1 : dotted ? end : stem.length;
}

static bool has_ending(const char *name, const char *ending) {
    size_t length = strlen(name);
    return length > strlen(ending) && strcasecmp(name + length - strlen(ending), ending) == 0;
}

/// Windows names a program, and by default its threads, with an ending that other systems lack.
static struct text without_exe(const char *name) {
    return (struct text){name, strlen(name) - (has_ending(name, ".exe") ? strlen(".exe") : 0)};
}

static void add_module(struct strbuf *out, const char *name) {
    struct text stem = without_exe(name);
    if (has_ending(name, ".exe") || has_ending(name, ".dll") || has_ending(name, ".sys")) {
        for (size_t i = 0; i < stem.length; i++)
            strbuf_add_char(out, (char)(name[i] >= 'A' && name[i] <= 'Z' ? name[i] + 32 : name[i]));
        return;
    }
    if (starts_with(name, "jitted-") || (starts_with(name, "perf-") && ends_with(name, ".map"))) {
        add_without_numbers(out, stem); // They are process ids.
        return;
    }
    const char *ending = "";
    for (const char *dot = strchr(name, '.'); dot && !*ending; dot = strchr(dot + 1, '.')) {
        if ((starts_with(dot, ".so") || starts_with(dot, ".ko")) && strchr(".", dot[3])) {
            ending = dot[1] == 's' ? ".so" : ".ko";
            stem.length = (size_t)(dot - name);
        }
    }
    strbuf_add_bytes(out, name, unversioned_length(stem));
    strbuf_add(out, ending);
}

void name_pattern(struct strbuf *out, enum name_kind kind, const char *name) {
    if (kind == NAME_THREAD)
        add_without_numbers(out, without_exe(name));
    else if (kind == NAME_MODULE)
        add_module(out, name);
    else
        add_function(out, name);
}

struct weft_error *diff_names_check(const struct diff_names *names) {
    for (const char *const *rename = names->renames; rename && *rename; rename++) {
        const char *equals = strchr(*rename, '=');
        if (!equals || equals == *rename || !equals[1])
            return error_usage("write OLD=NEW, as in app-old=app", "cannot read the rename '%s'",
                               *rename);
    }
    return NULL;
}

static const char *renamed(const struct diff_names *names, const char *name) {
    for (const char *const *rename = names->renames; rename && *rename; rename++) {
        if (starts_with(*rename, name) && (*rename)[strlen(name)] == '=')
            return *rename + strlen(name) + 1;
    }
    return name;
}

struct weft_error *diff_names_find(struct diff_names *names, enum name_kind kind, const char *name,
                                   uint32_t *ret) {
    *ret = NO_ID;
    if (!name)
        return NULL;
    name = renamed(names, name);
    strbuf_truncate(&names->scratch, 0);
    if (names->exact)
        strbuf_add(&names->scratch, name);
    else
        name_pattern(&names->scratch, kind, name);
    const char *pattern = strpool_intern(&names->strings, text_of(strbuf_text(&names->scratch)));
    const char *spelling =
        kind == NAME_FUNCTION ? pattern : strpool_intern(&names->strings, text_of(name));
    TRY_ALLOC(!names->scratch.failed && pattern && spelling);

    *ret = map_intern(&names->ids, (uintptr_t)pattern, kind);
    TRY_ALLOC(*ret != NO_ID && (*ret < names->list.count ||
                                vec_push(&names->list, (struct diff_name){pattern, spelling})));
    if (names->list.items[*ret].shown != spelling)
        names->list.items[*ret].shown = pattern;
    return NULL;
}

void diff_names_free(struct diff_names *names) {
    strpool_free(&names->strings);
    map_free(&names->ids);
    vec_free(&names->list);
    strbuf_free(&names->scratch);
}
