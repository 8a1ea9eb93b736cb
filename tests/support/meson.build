support_sources += files(
  'ctf_writer.c',
  'ctf_writer_metadata.c',
  'etl_example.c',
  'etl_writer.c',
  'exports.c',
  'lldb.c',
  'modules_example.c',
  'parquet_reader.c',
  'perf_writer.c',
  'perf_writer_example.c',
  'perf_writer_features.c',
  'perf_writer_records.c',
  'pmclog_writer.c',
  'pt_cases.c',
  'pt_writer.c',
  'pt_writer_bundle.c',
  'pt_writer_example.c',
  'pt_writer_perf.c',
  'random_schedule.c',
  'scratch.c',
  'server_example.c',
  'shell.c',
  'tables.c',
  'topdown_example.c',
)

# libipt encodes the tests' Intel PT, and is their oracle.
libipt = cc.find_library('ipt', has_headers: 'intel-pt.h', required: false)
if libipt.found() and host_machine.cpu_family() == 'x86_64'
  support_sources += files('pt_writer_packets.c', 'pt_writer_stepper.c')
  libipt = declare_dependency(dependencies: libipt, compile_args: '-DWEFT_HAVE_LIBIPT')
else
  support_sources += files('pt_writer_absent.c')
endif
