/// libdw's view of some debug sections. Left to itself, libdw decompresses sections that we never
/// read, and opens whatever paths they hold. So it is handed the sections, and never a file.
#pragma once

#include "symbols/elf_file.h"
#include "symbols/module.h"

#include <elfutils/libdw.h>

enum debug_section {
    DEBUG_INFO,
    DEBUG_ABBREV,
    DEBUG_STR,
    DEBUG_STR_OFFSETS,
    DEBUG_LINE,
    DEBUG_LINE_STR,
    DEBUG_ADDR,
    DEBUG_RANGES,
    DEBUG_RNGLISTS,
    DEBUG_FRAME, ///< Loaded only on request.
    DEBUG_SECTIONS,
};

/// A zeroed one is empty.
struct dwarf_file {
    struct cursor sections[DEBUG_SECTIONS]; ///< Empty where absent or corrupt.
    bool split;                             ///< They come from a .dwo or .dwp file.
    void *inflated[DEBUG_SECTIONS];

    Dwarf *dwarf; ///< NULL until it has begun, and if the sections make no sense.
    Elf *elf;
    struct elf_shell *shell;
};

/// Finds and decompresses the sections of `source`, which must outlive `file`.
MUST_CHECK struct weft_error *dwarf_file_load(struct dwarf_file *file,
                                              const struct elf_file *source);

/// The same for one section.
MUST_CHECK struct weft_error *
dwarf_file_load_section(struct dwarf_file *file, const struct elf_file *source, size_t section);

/// Hands the sections to libdw.
MUST_CHECK struct weft_error *dwarf_file_begin(struct dwarf_file *file);

/// Runs `work`, which alone may call libdw. When libdw runs out of memory it would end the program;
/// here it abandons the work instead, with that error. Its files are then fit only to be closed.
MUST_CHECK struct weft_error *dwarf_guard(struct weft_error *(*work)(void *context), void *context);

void dwarf_file_close(struct dwarf_file *file);

/// A string attribute of the entry or of those that it completes; NULL if absent or empty.
const char *die_string(Dwarf_Die *die, unsigned name);

/// A numeric attribute of the entry itself, or 0.
uint64_t die_number(Dwarf_Die *die, unsigned name);
