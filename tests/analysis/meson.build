unit_tests += ['analysis/calls', 'analysis/report', 'analysis/selection', 'analysis/threads']
unit_tests += ['analysis/annotate', 'analysis/waits']
unit_tests += ['analysis/topdown']
unit_tests += ['analysis/diff', 'analysis/diff_noise']
