library_sources += files('counters.c', 'packets.c', 'perfetto.c', 'samples.c', 'schedule.c', 'tracks.c')
