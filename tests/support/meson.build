support_sources += files('scratch.c')
support_sources += files('perf_writer.c', 'perf_writer_example.c', 'perf_writer_features.c', 'perf_writer_records.c', 'tables.c')
support_sources += files('ctf_writer.c', 'ctf_writer_metadata.c')
support_sources += files('topdown_example.c')
support_sources += files('etl_example.c', 'etl_writer.c')
support_sources += files('pmclog_writer.c')

support_sources += files('lldb.c')

# libipt encodes the tests' Intel PT, and is their oracle.
support_sources += files('pt_cases.c', 'pt_writer.c', 'pt_writer_bundle.c', 'pt_writer_example.c', 'pt_writer_perf.c')
libipt = cc.find_library('ipt', has_headers: 'intel-pt.h', required: false)
if libipt.found() and host_machine.cpu_family() == 'x86_64'
  support_sources += files('pt_writer_packets.c', 'pt_writer_stepper.c')
  libipt = declare_dependency(dependencies: libipt, compile_args: '-DWEFT_HAVE_LIBIPT')
else
  support_sources += files('pt_writer_absent.c')
endif
support_sources += files('exports.c')
support_sources += files('random_schedule.c')
support_sources += files('modules_example.c')
support_sources += files('server_example.c')
support_sources += files('parquet_reader.c')
