/// Folders in the scratch space with traces under the names that the manual's examples use.
/// Each function writes its folder once, and returns its name.
#pragma once

/// Each name has its own format: trace.etl, out.pmcstat, stat.csv, and `run` from LTTng. The
/// perf.data has top-down events.
const char *stand_ins_of_each_format(void);

/// Every name is four seconds of a compiled program, with its source and the usual counters.
/// Its stat.csv is from an Intel CPU, and the other from an AMD one.
const char *stand_ins_with_code(void);

/// Every name is a bundle of Intel PT. It skips the test if that cannot be written here.
const char *stand_ins_with_instructions(void);
