/// Comparing and spelling build ids.
#pragma once

#include "base/cursor.h"
#include "symbols/symbols.h"

struct build_id_text {
    char hex[2 * BUILD_ID_MAX + 1];
};

/// The first BUILD_ID_MAX bytes, which are all that a trace can hold.
struct build_id build_id_of(const void *bytes, size_t size);

/// The id without the zeros that padded it. An id of nothing but zeros becomes none.
struct build_id build_id_trim(const struct build_id *id);

/// Whether `found`, from a file, is the id that `wanted` stands for. None matches nothing.
bool build_id_matches(const struct build_id *wanted, const struct build_id *found);

struct build_id_text build_id_text(const struct build_id *id);

/// The id in a run of ELF notes, or none.
struct build_id build_id_from_notes(struct cursor notes);

/// The same for notes in a file of this machine, of which the first page is read.
struct build_id build_id_read_notes(int fd, uint64_t offset, uint64_t size);

/// The same for a file that holds nothing else, such as RUNNING_KERNEL_NOTES.
struct build_id build_id_of_notes_file(const char *path);

#define RUNNING_KERNEL_NOTES "/sys/kernel/notes"
