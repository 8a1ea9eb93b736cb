unit_tests += ['pt/cursor', 'pt/packets', 'pt/profile', 'pt/runs']
