/// A Parquet file: row groups, each written as soon as it is full, and then their description.
#include "export/parquet/chunk.h"
#include "export/parquet/parquet.h"

#include <endian.h>

#define MAGIC "PAR1"
#define MAP_ENTRY "key_value"

enum repetition {
    REQUIRED,
    OPTIONAL,
    REPEATED,
};

enum {
    // Each meaning has a number among the old converted types, and a field among the logical ones.
    CONVERTED_UTF8 = 0,
    CONVERTED_MAP = 1,
    CONVERTED_UINT_64 = 14,
    LOGICAL_STRING = 1,
    LOGICAL_MAP = 2,
    LOGICAL_INTEGER = 10,

    ROWS_PER_REPORT = 1 << 14,
};

struct writer {
    const struct parquet_file *file;
    struct parquet_output output;
    VEC(struct chunk) chunks; ///< One for each field, and two for a map.
    size_t rows, bytes;       ///< In the chunks.
    struct thrift groups;
    size_t group_count;
};

static void writer_free(struct writer *writer) {
    for (size_t i = 0; i < writer->chunks.count; i++)
        chunk_free(&writer->chunks.items[i]);
    vec_free(&writer->chunks);
    thrift_free(&writer->groups);
    ZSTD_freeCCtx(writer->output.compressor);
    strbuf_free(&writer->output.page);
    vec_free(&writer->output.packed);
}

static struct weft_error *add_chunks(struct writer *writer, const struct parquet_field *field) {
    struct chunk keys = {WEFT_TEXT, {field->name, MAP_ENTRY, "key"}, true};
    struct chunk values = {field->type, {field->name, MAP_ENTRY, "value"}, field->is_map};
    TRY_ALLOC(!field->is_map || vec_push(&writer->chunks, keys));
    TRY_ALLOC(vec_push(&writer->chunks, values));
    return NULL;
}

// Rows -------------------------------------------------------------------------------------------

static bool add_entry(struct writer *writer, struct chunk *keys, const char *key,
                      struct weft_cell value, bool is_repeated) {
    return chunk_add(keys, cell_text(key), is_repeated, &writer->bytes) &&
           chunk_add(keys + 1, value, is_repeated, &writer->bytes);
}

static bool add_map(struct writer *writer, const struct parquet_field *field, uint32_t row,
                    struct chunk *keys) {
    const struct weft_table *table = writer->file->table;
    bool has_entries = false;
    for (size_t i = 0; i < field->columns.count; i++) {
        size_t column = field->columns.items[i];
        struct weft_cell value = table_cell(table, row, column);
        if (value.type == WEFT_NULL)
            continue;
        if (!add_entry(writer, keys, table->columns.items[column].name, value, has_entries))
            return false;
        has_entries = true;
    }
    return has_entries || add_entry(writer, keys, NULL, cell_null(), false);
}

static struct weft_error *add_row(struct writer *writer, uint32_t row) {
    const struct parquet_file *file = writer->file;
    struct chunk *chunk = writer->chunks.items;
    for (const struct parquet_field *field = file->fields; field < file->fields + file->field_count;
         chunk += 1 + field->is_map, field++) {
        if (field->is_map) {
            TRY_ALLOC(add_map(writer, field, row, chunk));
            continue;
        }
        struct weft_cell cell = field->columns.count
                                    ? table_cell(file->table, row, field->columns.items[0])
                                    : cell_null();
        TRY_ALLOC(chunk_add(chunk, cell, false, &writer->bytes));
    }
    writer->rows++;
    return NULL;
}

static struct weft_error *write_group(struct writer *writer) {
    struct thrift *t = &writer->groups;
    uint64_t start = writer->output.size;
    uint64_t raw_size = 0;
    thrift_struct(t, THRIFT_ELEMENT); // RowGroup
    thrift_list(t, 1, THRIFT_STRUCT, writer->chunks.count);
    for (size_t i = 0; i < writer->chunks.count; i++)
        TRY(chunk_write(&writer->chunks.items[i], &writer->output, t, &raw_size));
    thrift_i64(t, 2, raw_size);
    thrift_i64(t, 3, writer->rows);
    thrift_i64(t, 5, start);
    thrift_i64(t, 6, writer->output.size - start);
    thrift_end(t);
    writer->group_count++;
    writer->rows = writer->bytes = 0;
    return NULL;
}

// The footer -------------------------------------------------------------------------------------

static void describe_meaning(struct thrift *t, unsigned converted, unsigned logical) {
    thrift_i32(t, 6, converted);
    thrift_struct(t, 10);
    thrift_struct(t, logical);
    if (logical == LOGICAL_INTEGER) {
        thrift_i8(t, 1, 64);
        thrift_bool(t, 2, false); // isSigned
    }
    thrift_end(t);
    thrift_end(t);
}

static void describe_leaf(struct thrift *t, const char *name, enum weft_type type,
                          enum repetition repetition) {
    thrift_struct(t, THRIFT_ELEMENT); // SchemaElement
    thrift_i32(t, 1, parquet_physical_type(type));
    thrift_i32(t, 3, repetition);
    thrift_binary(t, 4, text_of(name));
    if (type == WEFT_TEXT)
        describe_meaning(t, CONVERTED_UTF8, LOGICAL_STRING);
    else if (type == WEFT_UINT || type == WEFT_ADDRESS)
        describe_meaning(t, CONVERTED_UINT_64, LOGICAL_INTEGER);
    thrift_end(t);
}

static void start_group(struct thrift *t, const char *name, enum repetition repetition,
                        size_t children) {
    thrift_struct(t, THRIFT_ELEMENT);
    thrift_i32(t, 3, repetition);
    thrift_binary(t, 4, text_of(name));
    thrift_i32(t, 5, children);
}

static void describe_field(struct thrift *t, const struct parquet_field *field) {
    if (!field->is_map) {
        describe_leaf(t, field->name, field->type, OPTIONAL);
        return;
    }
    start_group(t, field->name, REQUIRED, 1);
    describe_meaning(t, CONVERTED_MAP, LOGICAL_MAP);
    thrift_end(t);
    start_group(t, MAP_ENTRY, REPEATED, 2);
    thrift_end(t);
    describe_leaf(t, "key", WEFT_TEXT, REQUIRED);
    describe_leaf(t, "value", field->type, REQUIRED);
}

static struct weft_error *write_footer(struct writer *writer) {
    const struct parquet_file *file = writer->file;
    size_t maps = writer->chunks.count - file->field_count;
    AUTO(thrift_free) struct thrift t = {0};
    thrift_struct(&t, THRIFT_ELEMENT); // FileMetaData
    thrift_i32(&t, 1, 1);              // version
    thrift_list(&t, 2, THRIFT_STRUCT, 1 + writer->chunks.count + 2 * maps);
    start_group(&t, "schema", REQUIRED, file->field_count);
    thrift_end(&t);
    for (size_t i = 0; i < file->field_count; i++)
        describe_field(&t, &file->fields[i]);
    thrift_i64(&t, 3, file->table->row_count);
    thrift_list(&t, 4, THRIFT_STRUCT, writer->group_count);
    thrift_append(&t, &writer->groups);
    thrift_binary(&t, 6, text_of("weft version " WEFT_VERSION));

    // Readers trust the statistics only if each column says that it has its type's own order.
    thrift_list(&t, 7, THRIFT_STRUCT, writer->chunks.count);
    for (size_t i = 0; i < writer->chunks.count; i++) {
        thrift_struct(&t, THRIFT_ELEMENT);
        thrift_struct(&t, 1);
        thrift_end(&t);
        thrift_end(&t);
    }
    thrift_end(&t);
    uint32_t length = htole32((uint32_t)t.out.length);
    strbuf_add_bytes(&t.out, &length, sizeof length);
    strbuf_add(&t.out, MAGIC);
    return parquet_output_write(&writer->output, &t.out);
}

struct weft_error *parquet_write(const struct parquet_file *file) {
    AUTO(writer_free) struct writer writer = {.file = file, .output = {file->file, file->path}};
    TRY_ALLOC(writer.output.compressor = ZSTD_createCCtx());
    for (size_t i = 0; i < file->field_count; i++)
        TRY(add_chunks(&writer, &file->fields[i]));
    strbuf_add(&writer.output.page, MAGIC);
    TRY(parquet_output_write(&writer.output, &writer.output.page));

    const struct weft_table *table = file->table;
    for (size_t i = 0; i < table->row_count; i++) {
        if (writer.rows % ROWS_PER_REPORT == 0)
            TRY(progress_report(&file->progress, file->stage, i, table->row_count));
        TRY(add_row(&writer, table_row_id(table, i)));
        if (writer.rows == PARQUET_GROUP_ROWS || writer.bytes >= PARQUET_GROUP_BYTES ||
            i + 1 == table->row_count)
            TRY(write_group(&writer));
    }
    TRY_ALLOC(!table->out_of_memory);
    return write_footer(&writer);
}
