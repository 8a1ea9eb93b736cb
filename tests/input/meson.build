unit_tests += ['input/containers', 'input/describe', 'input/folders', 'input/xpress']
