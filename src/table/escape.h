/// Text from a trace may hold any bytes. These functions keep it from acting as anything but text.
#pragma once

#include "base/strbuf.h"

/// Appends `text` for a terminal: control characters, direction overrides and bytes that are not
/// UTF-8 become \n, \x1b, \u202e and the like.
void escape_text(struct strbuf *out, const char *text);

/// Appends a JSON string, with its quotes. Bytes that are not UTF-8 become U+FFFD.
void escape_json(struct strbuf *out, const char *text);

/// Appends a CSV field, quoted if need be. Text that a spreadsheet would take as a formula gets
/// an apostrophe in front. Tabs and line ends stay; the rest is escaped as by escape_text().
void escape_csv(struct strbuf *out, const char *text);

/// Appends a word so that a shell takes it as it is. It is not yet fit for a terminal.
void escape_shell(struct strbuf *out, const char *word);
