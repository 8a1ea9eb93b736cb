library_sources += files(
  'database.c',
  'errors.c',
  'functions.c',
  'library.c',
  'lookup.c',
  'query.c',
  'result.c',
  'schema.c',
  'statement.c',
  'tokens.c',
  'virtual_table.c',
)

# Only the header is needed: the library is loaded when a query or an export asks for it.
library_dependencies += [
  dependency('sqlite3', version: '>= 3.31').partial_dependency(compile_args: true),
  cc.find_library('dl', required: false),
]
