#include "formats/etl/etl.h"

#include "formats/etl/reader.h"

static struct weft_error *read_trace(const struct input *input, struct builder *builder) {
    AUTO(etl_reader_free) struct etl_reader r = {0};
    r.builder = builder;
    r.trace = builder_trace(builder);
    r.input = input;
    r.stacks.first_free_use = NO_ID;
    r.stacks.switch_source = NO_ID;

    TRY(etl_open_files(&r));
    for (size_t i = 0; i < r.files.count; i++)
        TRY(etl_survey(&r, &r.files.items[i]));
    TRY(etl_check_files(&r));
    TRY(etl_plan_tasks(&r));
    TRY(etl_plan_images(&r));
    etl_detect_filter(&r);

    TRY(etl_replay(&r));
    TRY(etl_join_stacks(&r));
    return etl_describe(&r);
}

const struct format etl_format = {
    .name = "etl",
    .title = "Windows ETL",
    .advice = {.for_switches = "record with 'xperf -on PROC_THREAD+LOADER+CSWITCH'",
               .for_samples = "record with 'xperf -on PROC_THREAD+LOADER+PROFILE'",
               .for_stacks = "record with xperf's '-stackwalk Profile+PmcInterrupt'",
               .for_wait_stacks = "record with xperf's '-stackwalk CSwitch'",
               .for_counters = "record with xperf's '-Pmc TotalCycles,InstructionRetired CSWITCH'",
               .for_wakeups = "record with xperf's DISPATCHER flag"},
    .recognise = etl_recognise,
    .read = read_trace,
};
