#include "base/nearest.h"
#include "table/writer.h"

#include <errno.h>

static const struct format {
    const char *name;
    struct weft_error *(*write_table)(struct writer *, const struct weft_table *);
    struct weft_error *(*write_document)(struct writer *, const struct document *);
} formats[] = {
    [OUTPUT_TEXT] = {"text", text_write_table, text_write_document},
    [OUTPUT_CSV] = {"csv", csv_write_table, csv_write_document},
    [OUTPUT_JSON] = {"json", json_write_table, json_write_document},
    [OUTPUT_JSONL] = {"jsonl", json_write_table, json_write_document},
};

const char *output_format_name(size_t index) {
    return index < COUNT_OF(formats) ? formats[index].name : NULL;
}

struct weft_error *output_format_parse(const char *name, enum output_format *ret) {
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (strcmp(formats[i].name, name) == 0) {
            *ret = (enum output_format)i;
            return NULL;
        }
    }
    struct nearest nearest = {.wanted = name};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        nearest_offer(&nearest, formats[i].name);
    return nearest_error(&nearest, "format");
}

struct weft_error *write_gathered(struct strbuf *text, FILE *file) {
    TRY_ALLOC(!text->failed);
    if (fwrite(strbuf_text(text), 1, text->length, file) < text->length || fflush(file) != 0)
        return error_system(errno, NULL, "write the output");
    strbuf_truncate(text, 0);
    return NULL;
}

struct weft_error *writer_end_line(struct writer *writer) {
    strbuf_add_char(&writer->out, '\n');
    writer->lines++;
    if (writer->out.length < WRITE_SIZE)
        return NULL;
    TRY(progress_report(&writer->style->progress, "writing", writer->lines, writer->rows));
    return write_gathered(&writer->out, writer->file);
}

static void writer_free(struct writer *writer) {
    strbuf_free(&writer->out);
}

struct weft_error *table_write(const struct weft_table *table, const struct output_style *style,
                               FILE *file) {
    AUTO(writer_free)
    struct writer writer = {.style = style, .file = file, .rows = table->row_count};
    TRY(formats[style->format].write_table(&writer, table));
    TRY_ALLOC(!table->out_of_memory);
    return write_gathered(&writer.out, file);
}

struct weft_error *document_write(const struct document *document, const struct output_style *style,
                                  FILE *file) {
    AUTO(writer_free) struct writer writer = {.style = style, .file = file};
    TRY(formats[style->format].write_document(&writer, document));
    for (size_t i = 0; i < document->sections.count; i++) {
        const struct weft_table *table = document->sections.items[i].table;
        TRY_ALLOC(!table || !table->out_of_memory);
    }
    return write_gathered(&writer.out, file);
}
