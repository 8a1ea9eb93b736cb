/// Writes exports, and reads them back with tests/decoders.
#pragma once

#include "support/perf_writer_example.h"
#include "support/scratch.h"
#include "support/tables.h"

#define EXPORT_OPTIONS(...)                                                                        \
    (&(struct weft_export_options){.size = sizeof(struct weft_export_options), __VA_ARGS__})

/// Writes the file "export" in the scratch folder, or fails the test. Fields of the selection may
/// follow the format. Returns the messages of the warnings, one a line.
#define write_export(trace, format, ...)                                                           \
    write_export_with(trace, format, EXPORT_OPTIONS(.selection = TABLE_OPTIONS(__VA_ARGS__)))
const char *write_export_with(const struct weft_trace *trace, const char *format,
                              const struct weft_export_options *options);

/// What the latest export holds on a topic, as rows_of() would join it.
PRINTF_LIKE(1, 2) const char *decoded(const char *topic, ...);

#define assert_decoded(topic, expected) assert_string_equal(decoded("%s", topic), expected)

/// pw_example(), with source lines. Each function is in "NAME.c", where main is at line 10, parse
/// at 20 and walk at 30. `hash` is at line 40, in `mix`, which is inlined there from mix.h:7.
const struct weft_trace *example_with_lines(void);
