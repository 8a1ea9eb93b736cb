/// LLDB as an oracle for Intel PT.
#pragma once

/// What LLDB prints for one command on a bundle's description. Skips the test without LLDB 22.
const char *lldb_output(const char *description, const char *command);
