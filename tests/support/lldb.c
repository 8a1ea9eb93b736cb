#include "support/lldb.h"

#include "support/shell.h"

const char *lldb_output(const char *description, const char *command) {
    need_programs("lldb-22");
    struct shell_result result = scratch_shell("lldb-22 --no-lldbinit -b -o 'trace load %s' -o "
                                               "'%s' >lldb.out && sed '/^(lldb)/d' lldb.out",
                                               description, command);
    if (result.status)
        fail_msg("LLDB failed: %s", result.err);
    return result.out;
}
