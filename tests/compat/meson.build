unit_tests += ['compat/pmcstat']
unit_tests += ['compat/lldb']
