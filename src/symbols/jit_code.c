#include "symbols/jit_code.h"

#include "base/map.h"
#include "symbols/lines.h"

#include <ctype.h>
#include <errno.h>

/// A line is "START SIZE NAME".
static struct weft_error *parse_map_line(void *context, struct text line) {
    struct jit_code *code = context;
    struct jit_function function = {0};
    if (!take_hex(&line, &function.start) || !take_hex(&line, &function.size))
        return NULL;
    skip_blanks(&line);
    if (!line.length)
        return NULL;
    TRY_ALLOC(function.name = arena_copy(&code->names, line.data, line.length));
    TRY_ALLOC(vec_push(&code->functions, function));
    return NULL;
}

struct weft_error *jit_read_map(int fd, struct jit_code *code) {
    return for_each_line(fd, parse_map_line, code);
}

enum {
    DUMP_MAGIC = 0x4a695444,
    DUMP_HEADER_SIZE = 40,
    DUMP_TIMES_ARE_TSC = 1,
    RECORD_HEADER_SIZE = 16,
    RECORD_LOAD = 0,
    RECORD_MOVE = 1,
    RECORD_LINES = 2,
};

struct dump_reader {
    struct jit_code *code;
    uint64_t time_ns;
    uint64_t line_bias;  ///< What the compiler has added to the addresses of lines.
    struct map by_index; ///< The compiler's number for a function to its place in `functions`.
    /// Lines come before their function: where it will start, and the first of them.
    uint64_t lines_start;
    size_t first_line;
};

static struct weft_error *read_lines(struct dump_reader *reader, struct cursor *record) {
    struct jit_code *code = reader->code;
    reader->lines_start = cursor_u64(record);
    reader->first_line = code->lines.count;
    const char *file = NULL;
    for (uint64_t count = cursor_u64(record); count; count--) {
        struct jit_line line = {0};
        line.offset = cursor_u64(record) - reader->line_bias - reader->lines_start;
        line.line = cursor_u32(record);
        cursor_skip(record, 4); // The discriminator, or the column.
        struct text name = cursor_string(record);
        if (record->overrun)
            break;
        file = text_is(name, "\xff") ? file : name.data;
        line.file = file;
        TRY_ALLOC(vec_push(&code->lines, line));
    }
    record->overrun = false; // The functions that follow do not depend on their lines.
    return NULL;
}

/// Node.js 20 writes stray bytes in place of some file names, which also garbles what follows.
static bool lines_are_sound(const struct jit_code *code, size_t first, uint64_t function_size) {
    for (size_t i = first; i < code->lines.count; i++) {
        const struct jit_line *line = &code->lines.items[i];
        if (line->offset > function_size || !line->file || !isprint((unsigned char)line->file[0]))
            return false;
    }
    return true;
}

static struct weft_error *read_load(struct dump_reader *reader, struct cursor *record) {
    struct jit_code *code = reader->code;
    struct jit_function function = {.time_ns = reader->time_ns, .first_line = reader->first_line};
    cursor_skip(record, 16); // The process, the thread and the address once more.
    function.start = cursor_u64(record);
    function.size = cursor_u64(record);
    uint64_t index = cursor_u64(record);
    function.name = cursor_string(record).data;
    if (record->overrun)
        return NULL;
    if (cursor_left(record) >= function.size)
        function.code = record->at;
    if (function.start == reader->lines_start &&
        lines_are_sound(code, reader->first_line, function.size))
        function.line_count = code->lines.count - reader->first_line;
    reader->first_line = code->lines.count;
    TRY_ALLOC(map_put(&reader->by_index, index, 0, (uint32_t)code->functions.count));
    TRY_ALLOC(vec_push(&code->functions, function));
    return NULL;
}

static struct weft_error *read_move(struct dump_reader *reader, struct cursor *record) {
    cursor_skip(record, 24); // The process, the thread, the new address once more and the old one.
    uint64_t start = cursor_u64(record);
    cursor_skip(record, 8); // The size, which a move does not change.
    uint32_t loaded = map_get(&reader->by_index, cursor_u64(record), 0);
    if (record->overrun || loaded == NO_ID)
        return NULL;
    struct jit_function function = reader->code->functions.items[loaded];
    function.start = start;
    function.time_ns = reader->time_ns;
    TRY_ALLOC(vec_push(&reader->code->functions, function));
    return NULL;
}

static bool read_header(struct dump_reader *reader, struct cursor *file) {
    // V8 signs the spare field, and shifts lines by the ELF header that perf inject will add.
    const uint32_t v8_signature = 0xdeadbeef;
    const uint64_t v8_line_bias = 0x40;
    uint32_t magic = cursor_u32(file);
    if (magic != DUMP_MAGIC)
        file->swap = !file->swap;
    cursor_skip(file, 4); // The version.
    uint32_t size = cursor_u32(file);
    reader->code->machine = (uint16_t)cursor_u32(file);
    reader->line_bias = cursor_u32(file) == v8_signature ? v8_line_bias : 0;
    cursor_skip(file, 12); // The process and the time.
    reader->code->timed = !(cursor_u64(file) & DUMP_TIMES_ARE_TSC);
    return (magic == DUMP_MAGIC || magic == __builtin_bswap32(DUMP_MAGIC)) &&
           size >= DUMP_HEADER_SIZE && cursor_skip(file, size - DUMP_HEADER_SIZE) && !file->overrun;
}

static struct weft_error *read_records(struct dump_reader *reader, struct cursor file) {
    struct jit_code *code = reader->code;
    code->corrupt = !read_header(reader, &file);
    while (!code->corrupt && cursor_left(&file)) {
        uint32_t kind = cursor_u32(&file);
        uint32_t size = cursor_u32(&file);
        uint64_t time_ns = cursor_u64(&file);
        code->corrupt = size < RECORD_HEADER_SIZE && !file.overrun;
        struct cursor record = cursor_take(&file, size - RECORD_HEADER_SIZE);
        if (file.overrun || code->corrupt)
            break; // A compiler that is killed, or still runs, leaves its last record unfinished.
        reader->time_ns = MAX(reader->time_ns, time_ns);
        if (kind == RECORD_LOAD)
            TRY(read_load(reader, &record));
        else if (kind == RECORD_MOVE)
            TRY(read_move(reader, &record));
        else if (kind == RECORD_LINES)
            TRY(read_lines(reader, &record));
        code->corrupt = record.overrun;
    }
    return NULL;
}

struct weft_error *jit_read_dump(int fd, uint64_t size, struct jit_code *code) {
    if (!mapped_file_open(&code->dump, fd, 0, size)) {
        TRY_ALLOC(errno != ENOMEM);
        code->corrupt = true;
        return NULL;
    }
    struct dump_reader reader = {.code = code};
    struct weft_error *error = read_records(&reader, code->dump.bytes);
    map_free(&reader.by_index);
    return error;
}

void jit_code_free(struct jit_code *code) {
    vec_free(&code->functions);
    vec_free(&code->lines);
    arena_free(&code->names);
    mapped_file_close(&code->dump);
    *code = (struct jit_code){0};
}
