#include "support/parquet_reader.h"

#include "base/arena.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/strbuf.h"
#include "support/tables.h"
#include "table/cell.h"

#include <inttypes.h>
#include <zstd.h>

static struct arena memory;

static void free_memory(void) {
    arena_free(&memory);
}

static void *allocate(size_t size) {
    if (!memory.blocks)
        assert_int_equal(atexit(free_memory), 0);
    void *block = arena_alloc(&memory, size + 1);
    assert_non_null(block);
    return block;
}

static const char *keep(struct strbuf *text) {
    char *copy = memcpy(allocate(text->length), strbuf_text(text), text->length);
    strbuf_free(text);
    return copy;
}

// Thrift -----------------------------------------------------------------------------------------

/// Any value. A struct's items are by field id.
struct node {
    bool is_set;
    uint64_t number;
    struct cursor bytes;
    struct node *items;
};

static uint64_t read_varint(struct cursor *c) {
    uint64_t value = 0;
    for (unsigned shift = 0, byte = 0x80; byte & 0x80; shift += 7)
        value |= (uint64_t)((byte = cursor_u8(c)) & 0x7f) << shift;
    return value;
}

static struct node read_node(struct cursor *c, unsigned type) {
    struct node node = {true, type == 1};
    if (type == 3) {
        node.number = cursor_u8(c);
    } else if (type == 5 || type == 6) {
        node.number = read_varint(c) / 2;
    } else if (type == 8) {
        node.bytes = cursor_take(c, read_varint(c));
    } else if (type == 9) {
        unsigned header = cursor_u8(c);
        node.number = header >> 4 == 15 ? read_varint(c) : header >> 4;
        node.items = allocate(node.number * sizeof node);
        for (size_t i = 0; i < node.number; i++)
            node.items[i] = read_node(c, header & 15);
    } else if (type == 12) {
        node.items = allocate(16 * sizeof node);
        for (unsigned id = 0, header = 0; (header = cursor_u8(c));) {
            assert_in_range(header >> 4, 1, 15 - id);
            id += header >> 4;
            node.items[id] = read_node(c, header & 15);
        }
    } else {
        assert_in_range(type, 1, 2);
    }
    assert_false(c->overrun);
    return node;
}

static const struct node *field(const struct node *node, unsigned id) {
    assert_true(node->items[id].is_set);
    return &node->items[id];
}

static const char *string_of(struct cursor bytes) {
    return memcpy(allocate(cursor_left(&bytes)), bytes.at, cursor_left(&bytes));
}

// The file ---------------------------------------------------------------------------------------

struct leaf {
    const char *name;
    enum weft_type type;
    bool in_map;
};

struct file {
    struct cursor bytes;
    struct node footer;
    struct leaf *leaves;
    size_t leaf_count;
};

static enum weft_type type_of(const struct node *element) {
    uint64_t physical = field(element, 1)->number;
    if (physical == 6) { // UTF8, STRING
        assert_true(field(element, 6)->number == 0 && field(element, 10)->items[1].is_set);
        return WEFT_TEXT;
    }
    if (physical != 2 || !element->items[6].is_set)
        return physical == 2 ? WEFT_INT : physical == 5 ? WEFT_REAL : WEFT_BOOL;
    const struct node *integer = field(field(element, 10), 10);
    assert_int_equal(field(element, 6)->number, 14); // UINT_64
    assert_true(field(integer, 1)->number == 64 && !field(integer, 2)->number);
    return WEFT_UINT;
}

static void read_schema(struct file *file) {
    const struct node *schema = field(&file->footer, 2);
    file->leaves = allocate(schema->number * sizeof *file->leaves);
    size_t children = 0;
    for (const struct node *at = schema->items + 1; at < schema->items + schema->number;
         children++) {
        const char *name = string_of(field(at, 4)->bytes);
        if (at->items[1].is_set) {
            assert_int_equal(field(at, 3)->number, 1); // OPTIONAL
            file->leaves[file->leaf_count++] = (struct leaf){name, type_of(at++)};
            continue;
        }
        assert_true(field(at, 6)->number == 1 && field(at + 1, 3)->number == 2); // MAP, REPEATED
        for (size_t i = 2; i < 4; i++)
            file->leaves[file->leaf_count++] = (struct leaf){
                arena_printf(&memory, "%s.%s", name, string_of(field(at + i, 4)->bytes)),
                type_of(at + i), true};
        at += 4;
    }
    assert_int_equal(field(schema->items, 5)->number, children);
    assert_int_equal(field(&file->footer, 7)->number, file->leaf_count);
}

static struct file read_file(const char *path) {
    AUTO_FREE char *data = NULL;
    size_t size = 0;
    assert_ok(file_read_all(path, SIZE_MAX / 2, &data, &size));
    assert_memory_equal(data, "PAR1", 4);
    assert_memory_equal(data + size - 4, "PAR1", 4);
    struct file file = {cursor_over(memcpy(allocate(size), data, size), size, false)};
    struct cursor footer = cursor_from(file.bytes, size - 8);
    footer = cursor_from(file.bytes, size - 8 - cursor_u32(&footer));
    file.footer = read_node(&footer, 12);
    assert_int_equal(cursor_left(&footer), 8);
    read_schema(&file);
    return file;
}

static size_t find_leaf(const struct file *file, const char *name) {
    for (size_t i = 0; i < file->leaf_count; i++) {
        if (strcmp(file->leaves[i].name, name) == 0)
            return i;
    }
    fail_msg("there is no column '%s'", name);
    return 0;
}

// Pages ------------------------------------------------------------------------------------------

static uint32_t packed_value(struct cursor bytes, size_t index, unsigned width) {
    uint32_t value = 0;
    assert_true((index + 1) * width <= cursor_left(&bytes) * 8);
    for (size_t i = 0, bit = index * width; i < width; i++, bit++)
        value |= (bytes.at[bit / 8] >> bit % 8 & 1U) << i;
    return value;
}

static const uint32_t *read_runs(struct cursor c, size_t count, unsigned width) {
    uint32_t *values = allocate(count * sizeof *values);
    for (size_t done = 0; done < count;) {
        uint64_t header = read_varint(&c);
        bool is_packed = header & 1;
        struct cursor run = cursor_take(&c, is_packed ? header / 2 * width : (width + 7) / 8);
        size_t length = is_packed ? header / 2 * 8 : header / 2;
        assert_in_range(length, 1, count - done + (is_packed ? 7 : 0));
        for (size_t i = 0; i < length && done < count; i++)
            values[done++] = packed_value(run, is_packed ? i : 0, width);
    }
    assert_true(!c.overrun && !cursor_left(&c));
    return values;
}

static struct weft_cell cell_of(struct cursor bytes, enum weft_type type) {
    if (type == WEFT_TEXT)
        return cell_text(string_of(bytes));
    assert_int_equal(cursor_left(&bytes), type == WEFT_BOOL ? 1 : 8);
    return type == WEFT_BOOL ? cell_bool(*bytes.at)
                             : (struct weft_cell){type, .natural = cursor_u64(&bytes)};
}

static struct weft_cell *read_plain(struct cursor c, size_t count, enum weft_type type) {
    struct weft_cell *cells = allocate(count * sizeof *cells);
    for (size_t i = 0; i < count; i++)
        cells[i] = type == WEFT_BOOL
                       ? cell_bool(packed_value(c, i, 1))
                       : cell_of(cursor_take(&c, type == WEFT_TEXT ? cursor_u32(&c) : 8), type);
    assert_int_equal(cursor_left(&c), type == WEFT_BOOL ? (count + 7) / 8 : 0);
    return cells;
}

struct page {
    const struct node *header; ///< Of its kind.
    struct cursor content;
};

static struct page read_page(struct cursor *c, bool is_dictionary, uint64_t *raw_size) {
    const uint8_t *start = c->at;
    struct node header = read_node(c, 12);
    assert_int_equal(field(&header, 1)->number, is_dictionary ? 2 : 0);
    size_t size = field(&header, 2)->number;
    *raw_size += (size_t)(c->at - start) + size;
    struct cursor packed = cursor_take(c, field(&header, 3)->number);
    void *content = allocate(size);
    assert_int_equal(ZSTD_decompress(content, size, packed.at, cursor_left(&packed)), size);
    return (struct page){field(&header, is_dictionary ? 7 : 5), cursor_over(content, size, false)};
}

struct entries {
    size_t count, value_count;
    const uint32_t *repeated, *defined;
    struct weft_cell *values;
};

static void read_values(struct page data, struct page dictionary, enum weft_type type,
                        struct entries *entries) {
    assert_int_equal(field(data.header, 2)->number, dictionary.header ? 8 : 0);
    if (!dictionary.header) {
        entries->values = read_plain(data.content, entries->value_count, type);
        return;
    }
    size_t size = field(dictionary.header, 1)->number;
    const struct weft_cell *known = read_plain(dictionary.content, size, type);
    unsigned width = cursor_u8(&data.content);
    const uint32_t *numbers = read_runs(data.content, entries->value_count, width);
    entries->values = allocate(entries->value_count * sizeof *entries->values);
    for (size_t i = 0; i < entries->value_count; i++) {
        assert_true(numbers[i] < size);
        entries->values[i] = known[numbers[i]];
    }
}

static void check_statistics(const struct node *statistics, const struct entries *entries,
                             enum weft_type type) {
    assert_int_equal(field(statistics, 3)->number, entries->count - entries->value_count);
    if (!entries->value_count) {
        assert_false(statistics->items[5].is_set);
        return;
    }
    for (int id = 5, sign = 1; id <= 6; id++, sign = -1) { // The maximum, then the minimum.
        struct weft_cell bound = cell_of(field(statistics, (unsigned)id)->bytes, type);
        bool is_reached = false;
        for (size_t i = 0; i < entries->value_count; i++) {
            assert_true(sign * cell_compare(bound, entries->values[i]) >= 0);
            is_reached |= cell_compare(bound, entries->values[i]) == 0;
        }
        assert_true(is_reached);
    }
}

static struct entries read_chunk(const struct file *file, const struct node *meta,
                                 const struct leaf *leaf) {
    assert_int_equal(field(meta, 4)->number, 6); // ZSTD
    bool has_dictionary = meta->items[11].is_set;
    struct cursor c = cursor_from(file->bytes, field(meta, has_dictionary ? 11 : 9)->number);
    c = cursor_take(&c, field(meta, 7)->number);
    uint64_t raw_size = 0;
    struct page dictionary = has_dictionary ? read_page(&c, true, &raw_size) : (struct page){0};
    assert_int_equal(c.at - file->bytes.at, field(meta, 9)->number);
    struct page data = read_page(&c, false, &raw_size);
    assert_true(!cursor_left(&c) && raw_size == field(meta, 6)->number);

    struct entries entries = {field(data.header, 1)->number};
    assert_int_equal(entries.count, field(meta, 5)->number);
    struct cursor *content = &data.content;
    if (leaf->in_map)
        entries.repeated = read_runs(cursor_take(content, cursor_u32(content)), entries.count, 1);
    entries.defined = read_runs(cursor_take(content, cursor_u32(content)), entries.count, 1);
    for (size_t i = 0; i < entries.count; i++)
        entries.value_count += entries.defined[i];
    read_values(data, dictionary, leaf->type, &entries);
    check_statistics(field(meta, 12), &entries, leaf->type);
    return entries;
}

// As text ----------------------------------------------------------------------------------------

const char *parquet_schema(const char *path) {
    static const char *const names[] = {[WEFT_INT] = "int",
                                        [WEFT_UINT] = "uint",
                                        [WEFT_REAL] = "real",
                                        [WEFT_TEXT] = "text",
                                        [WEFT_BOOL] = "bool"};
    struct file file = read_file(path);
    struct strbuf text = {0};
    for (size_t i = 0; i < file.leaf_count; i++)
        strbuf_printf(&text, "%s%s:%s", i ? " " : "", file.leaves[i].name,
                      names[file.leaves[i].type]);
    return keep(&text);
}

const char *parquet_column(const char *path, const char *name) {
    struct file file = read_file(path);
    size_t leaf = find_leaf(&file, name);
    const struct node *groups = field(&file.footer, 4);
    struct strbuf text = {0};
    size_t rows = 0;
    for (const struct node *group = groups->items; group < groups->items + groups->number;
         group++) {
        struct entries entries =
            read_chunk(&file, field(&field(group, 1)->items[leaf], 3), &file.leaves[leaf]);
        size_t end = rows + field(group, 3)->number;
        for (size_t i = 0; i < entries.count; i++) {
            bool is_repeated = entries.repeated && entries.repeated[i];
            strbuf_add(&text, is_repeated ? "," : rows++ ? " | " : "");
            add_cell_text(&text, entries.defined[i] ? *entries.values++ : cell_null());
        }
        assert_int_equal(rows, end);
    }
    assert_int_equal(rows, field(&file.footer, 3)->number);
    return keep(&text);
}

const char *parquet_groups(const char *path, const char *name) {
    struct file file = read_file(path);
    const struct node *groups = field(&file.footer, 4);
    struct strbuf text = {0};
    for (const struct node *group = groups->items; group < groups->items + groups->number;
         group++) {
        const struct node *meta = field(&field(group, 1)->items[find_leaf(&file, name)], 3);
        strbuf_separate(&text, " ");
        strbuf_printf(&text, "%" PRIu64 "%s", field(group, 3)->number,
                      meta->items[11].is_set ? "d" : "");
    }
    return keep(&text);
}
