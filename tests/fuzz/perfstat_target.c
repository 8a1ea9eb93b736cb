/// The text of perf stat.
#include "fuzz/fuzz.h"

static const char *const texts[] = {
    "1.57,msec,task-clock,7.97%,15,100.00,0.010,CPUs utilized\n,,,,,0.5,stalls\n"
    "<not counted>,,cycles,0,0.00,,\n1.2E+09,,cpu/event=0x3c,umask=1/,5,49.90,,\n",
    "\xef\xbb\xbf# started on "
    "Monday\n\n1,57;msec;task-clock;15;100,00;;\r\n12.345;;faults;15;100,00\r\n",
    "\"1.57\",\"msec\",\"task-clock\",\"15\",\"100.00\"\n\"12,345\",\"\",\"cycles\",\"15\","
    "\"100\"\n",
    "  0.100000000;a-1;10;;cycles;9;100.00;;\n  0.200000000;b-2;40;;instructions;9;100.00;;\n"
    "      summary;a-1;50;;cycles;9;100.00;;\n",
    "S0-D0-C0\t2\t3\t\tcycles\t9\t100.00\nS0-D0-C1\t2\t4\t\tcycles\t9\t100.00\n",
    "CPU0,2000,,slots,9,100.00,,\nCPU0,200,,topdown-retiring,9,100.00,,\n"
    "CPU0,0,,topdown-bad-spec,9,100.00,,\nCPU0,200,,topdown-fe-bound,9,100.00,,\n"
    "CPU0,1600,,topdown-be-bound,9,100.00,,\n",
    "{\"interval\" : 0.5, \"cpu\" : \"3\", \"counter-value\" : \"7,000000\", \"unit\" : \"msec\", "
    "\"event\" : \"task-clock\", \"pcnt-running\" : 100,00}\n{\"metric-value\" : 1.5}\n"
    "{\"thread\" : \"a-1\", \"counter-value\" : \"<not supported>\", \"event\" : \"cycles\"}\n",
};

static void seed(struct fuzz_seeds *seeds) {
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        strbuf_add(seed_new(seeds), texts[i]);
}

const struct fuzz_target perfstat_target = {"perfstat", seed, fuzz_trace_file};
