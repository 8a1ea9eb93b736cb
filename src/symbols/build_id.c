#include "symbols/build_id.h"

#include "base/file.h"

#include <elf.h>

static bool is_zero_from(const struct build_id *id, size_t start) {
    for (size_t i = start; i < MIN(id->size, BUILD_ID_MAX); i++)
        if (id->bytes[i])
            return false;
    return true;
}

struct build_id build_id_of(const void *bytes, size_t size) {
    struct build_id id = {.size = (uint8_t)MIN(size, BUILD_ID_MAX)};
    memcpy(id.bytes, bytes, id.size);
    return id;
}

struct build_id build_id_trim(const struct build_id *id) {
    if (is_zero_from(id, 0))
        return (struct build_id){0};
    // Beside SHA-1, linkers write ids of 8 bytes (xxHash) and of 16 (MD5, UUID).
    for (size_t size = 8; id->padded && size < id->size; size += 8)
        if (is_zero_from(id, size))
            return build_id_of(id->bytes, size);
    return build_id_of(id->bytes, id->size);
}

bool build_id_matches(const struct build_id *wanted, const struct build_id *found) {
    bool sizes_agree =
        found->size == wanted->size ||
        (wanted->padded && found->size < wanted->size && is_zero_from(wanted, found->size));
    return found->size && sizes_agree && memcmp(wanted->bytes, found->bytes, found->size) == 0;
}

struct build_id_text build_id_text(const struct build_id *id) {
    static const char digits[] = "0123456789abcdef";
    struct build_id_text text = {0};
    for (size_t i = 0; i < MIN(id->size, BUILD_ID_MAX); i++) {
        text.hex[2 * i] = digits[id->bytes[i] >> 4];
        text.hex[2 * i + 1] = digits[id->bytes[i] & 15];
    }
    return text;
}

static uint64_t padding_after(uint32_t size) {
    return (4 - size % 4) % 4;
}

struct build_id build_id_from_notes(struct cursor notes) {
    while (cursor_left(&notes)) {
        uint32_t owner_size = cursor_u32(&notes);
        uint32_t size = cursor_u32(&notes);
        uint32_t type = cursor_u32(&notes);
        struct text owner = cursor_text(&notes, owner_size + padding_after(owner_size));
        struct cursor body = cursor_take(&notes, size);
        if (!notes.overrun && type == NT_GNU_BUILD_ID && text_is(owner, "GNU"))
            return build_id_of(body.at, size);
        cursor_skip(&notes, padding_after(size));
    }
    return (struct build_id){0};
}

struct build_id build_id_read_notes(int fd, uint64_t offset, uint64_t size) {
    uint8_t notes[4096];
    int64_t got = file_read_at(fd, offset, notes, MIN(size, sizeof notes));
    return build_id_from_notes(cursor_over(notes, (size_t)MAX(got, 0), HOST_IS_BIG_ENDIAN));
}

struct build_id build_id_of_notes_file(const char *path) {
    uint64_t claimed = 0; // sysfs does not know the size.
    AUTO(fd_cleanup) int fd = file_open_regular(path, &claimed);
    return fd < 0 ? (struct build_id){0} : build_id_read_notes(fd, 0, UNKNOWN);
}
