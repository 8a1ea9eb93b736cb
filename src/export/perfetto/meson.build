library_sources += files('calls.c', 'counters.c', 'packets.c', 'perfetto.c', 'samples.c', 'schedule.c', 'tracks.c')
