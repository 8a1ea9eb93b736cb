/// One function's source lines or instructions, with the samples at each.
#include "analysis/listing.h"
#include "analysis/tables.h"
#include "table/cell.h"

/// A stack adds to a row once, however often a recursion passes through it. The rows are found
/// by frame, so code that is inlined into the function is its self.
static struct weft_error *charge_rows(struct listing *listing) {
    struct profile *profile = &listing->profile;
    const struct stack *stacks = listing->code->stacks.items;
    AUTO_FREE size_t *charged = array_new(listing->rows.count, sizeof *charged);
    TRY_ALLOC(charged);
    for (size_t row = 0; row < listing->rows.count; row++)
        TRY(profile_add_row(profile, listing->sites.items[0].place));
    for (size_t i = 0; i < profile->counts.count; i++) {
        TRY(profile_before_walk(profile, i));
        const struct stack_count *count = &profile->counts.items[i];
        for (uint32_t stack = count->stack; stack != NO_ID; stack = stacks[stack].parent) {
            uint32_t row = listing->row_of_frame[stacks[stack].frame];
            if (row == NO_ID || charged[row] == i + 1)
                continue;
            profile_charge(profile, row, count, stack == count->stack);
            charged[row] = i + 1;
            listing->rows.items[row].distance = 0;
        }
    }
    return NULL;
}

static void approach(struct listing_row *row, const struct listing_row *neighbour) {
    if (neighbour->distance < row->distance)
        row->distance = neighbour->distance + 1;
}

static struct weft_error *count_samples(struct listing *listing) {
    struct listing_row *rows = listing->rows.items;
    size_t count = listing->rows.count;
    for (size_t i = 0; i < count; i++)
        rows[i].distance = NO_ID;
    TRY(charge_rows(listing));
    for (size_t i = 1; i < count; i++) {
        approach(&rows[i], &rows[i - 1]);
        approach(&rows[count - 1 - i], &rows[count - i]);
    }
    if (!count || rows[0].distance != NO_ID)
        return NULL;
    return warnings_add(listing->warnings,
                        error_create(WEFT_ERROR_NO_DATA, NULL, "no selected sample is in %s",
                                     listing->function->name));
}

static struct weft_error *make_rows(struct listing *listing, struct weft_table *table,
                                    const struct weft_table_options *options) {
    TRY(listing_locate(listing, options->function));
    TRY(options->instructions ? listing_add_instructions(listing) : listing_add_lines(listing));
    TRY(count_samples(listing));
    table_set_rows(table, NULL, listing->rows.count);
    listing_finish(listing);
    for (size_t i = 0; i < listing->rows.count; i++) {
        if (listing->rows.items[i].line)
            return NULL;
    }
    return profile_warn_of_lines(table);
}

enum field {
    FIELD_FILE,
    FIELD_LINE,
    FIELD_SOURCE,
    FIELD_DISTANCE,
    FIELD_OFFSET,
    FIELD_ADDRESS,
    FIELD_INLINED,
    FIELD_INSTRUCTION,
};

static struct weft_cell get_field(void *data, uint32_t id, size_t field) {
    const struct listing_row *row = &((const struct listing *)data)->rows.items[id];
    switch (field) {
    case FIELD_FILE:
        return cell_text(row->file);
    case FIELD_LINE:
        return row->line ? cell_uint(row->line) : cell_null();
    case FIELD_SOURCE:
        return cell_text(row->source);
    case FIELD_DISTANCE:
        return cell_id(row->distance);
    case FIELD_OFFSET:
        return cell_address(row->offset);
    case FIELD_ADDRESS:
        return cell_address(row->address);
    case FIELD_INLINED:
        return cell_text(row->inlined);
    default:
        return cell_text(row->instruction);
    }
}

static const char *get_heading(void *data, uint32_t row) {
    return ((const struct listing *)data)->rows.items[row].heading;
}

static const struct column place_columns[] = {
    {"distance", WEFT_UINT, UNIT_NONE, "how many rows away the nearest with samples is", get_field,
     FIELD_DISTANCE, COLUMN_DETAIL},
    {"file", WEFT_TEXT, UNIT_NONE, "the source file", get_field, FIELD_FILE,
     COLUMN_DETAIL | COLUMN_PATH},
    {"line", WEFT_UINT, UNIT_NONE, "the line in it; for inlined code, that of the call", get_field,
     FIELD_LINE, COLUMN_KEPT},
};

static const struct column instruction_columns[] = {
    {"inlined", WEFT_TEXT, UNIT_NONE, "the innermost function that is inlined here", get_field,
     FIELD_INLINED, COLUMN_DETAIL},
    {"offset", WEFT_ADDRESS, UNIT_NONE, "where the instruction is in its module", get_field,
     FIELD_OFFSET, COLUMN_DETAIL},
    {"address", WEFT_ADDRESS, UNIT_NONE, "its address, as a disassembler shows it", get_field,
     FIELD_ADDRESS, COLUMN_KEPT},
    {"instruction", WEFT_TEXT, UNIT_NONE, "the instruction, in Intel's syntax", get_field,
     FIELD_INSTRUCTION, COLUMN_CODE},
};

static struct weft_error *add_columns(struct weft_table *table, bool instructions) {
    struct column source = {"source",
                            WEFT_TEXT,
                            UNIT_NONE,
                            "the text of the line",
                            get_field,
                            FIELD_SOURCE,
                            COLUMN_CODE | (instructions ? COLUMN_DETAIL : 0)};
    TRY(add_count_columns(table, FOCUS_SELF));
    for (size_t i = 0; i < table->columns.count; i++) { // Every source stays in sight.
        if (ends_with(table->columns.items[i].name, "_self"))
            table->columns.items[i].flags |= COLUMN_KEPT;
    }
    TRY(table_add_columns(table, place_columns, COUNT_OF(place_columns)));
    if (instructions)
        TRY(table_add_columns(table, instruction_columns, COUNT_OF(instruction_columns)));
    return table_add_columns(table, &source, 1);
}

static void free_data(void *data) {
    struct listing *listing = data;
    listing_finish(listing);
    profile_free(&listing->profile);
    vec_free(&listing->rows);
    strpool_free(&listing->strings);
}

struct weft_error *annotate_table(const struct weft_trace *trace,
                                  const struct weft_table_options *options,
                                  struct weft_table *table) {
    struct listing *listing = table_new_data(table, sizeof *listing, free_data);
    TRY_ALLOC(listing);
    table->heading = get_heading;
    table->is_listing = true;
    listing->warnings = &table->warnings;
    listing->code = &trace->code;
    TRY(profile_init(&listing->profile, trace, options, BY_LINE));
    if (trace->samples.count)
        TRY(make_rows(listing, table, options));
    TRY(add_columns(table, options->instructions));
    return profile_finish(table, options);
}
