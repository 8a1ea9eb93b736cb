/// The public function for SQL.
#include "api/options.h"
#include "export/sql/sql.h"

struct weft_error *weft_query(const struct weft_trace *trace, const char *sql,
                              const struct weft_query_options *options, struct weft_table **ret) {
    if (!trace || !sql || !ret)
        return error_usage(NULL, "weft_query() needs a trace, a query and a place for its result");
    struct weft_query_options whole;
    struct weft_table_options table;
    TRY(options_copy(options, &whole, sizeof whole));
    TRY(options_copy(whole.table, &table, sizeof table));
    return sql_query(trace, &(struct sql_request){sql, &table, {whole.progress, whole.context}},
                     ret);
}
