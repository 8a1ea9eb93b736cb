#include "analysis/sections.h"

#include "analysis/analysis.h"

struct weft_error *sections_add(struct sections *sections, struct section_title title,
                                const struct weft_table_options *options, struct weft_table **ret) {
    AUTO(error_cleanup)
    struct weft_error *err = analysis_table(sections->trace, title.table, options, ret);
    sections->shaped |= !err;
    if (err) {
        if (err->code != WEFT_ERROR_USAGE ||
            (!options->metrics && !options->where && !options->sort && !options->columns))
            return TAKE(err);
        struct weft_table_options plain = *options;
        plain.metrics = NULL;
        plain.where = plain.sort = plain.columns = NULL;
        TRY(analysis_table(sections->trace, title.table, &plain, ret));
        if (!sections->unfit)
            sections->unfit = TAKE(err);
    }
    return document_add_table(sections->document, SECTION_ROWS, title.key, title.title, *ret);
}

struct weft_error *sections_finish(struct sections *sections) {
    return sections->shaped ? NULL : TAKE(sections->unfit);
}

void sections_free(struct sections *sections) {
    error_destroy(sections->unfit);
}
