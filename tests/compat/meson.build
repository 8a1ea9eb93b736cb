unit_tests += ['compat/lldb', 'compat/pmcstat']
