library_sources += files(
  'pmcstat/analyse.c',
  'pmcstat/call_graph.c',
  'pmcstat/callgrind.c',
  'pmcstat/dump.c',
  'pmcstat/gmon.c',
  'pmcstat/listing.c',
  'pmcstat/profile.c',
)
library_sources += files('lldb/calls.c', 'lldb/dump.c', 'lldb/info.c', 'lldb/instructions.c')
