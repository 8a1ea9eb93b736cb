/// Writes the JSON that describes a page.
#pragma once

#include "table/table.h"

/// Appends a comma, unless an array or an object has just begun.
void json_separate(struct strbuf *json);

/// Appends a string, or null, as the next item of an array.
void json_add_text(struct strbuf *json, const char *text);

/// Appends `"key":text` as the next member of an object.
void json_add_member(struct strbuf *json, const char *key, const char *text);

/// Appends a table's formulas as the array of their name, help and tree, with column numbers.
void json_add_formulas(struct strbuf *json, const struct weft_table *table);
