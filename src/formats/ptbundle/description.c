/// Reads and checks a bundle's description, all of it before any other file is opened.
#include "base/headroom.h"
#include "formats/ptbundle/reader.h"
#include "formats/ptbundle/values.h"

#include <ctype.h>
#include <json.h>

#define KERNEL_ADDRESS 0xffffffff81000000U

enum {
    LARGEST_DESCRIPTION = 1 << 28,
    MOST_VALUES = 1 << 20,
    BYTES_PER_VALUE = 512, ///< What json-c needs for each.
    HIGHEST_ID = INT32_MAX,
    HIGHEST_CPU = UINT16_MAX,
    SHORTEST_BUILD_ID = 8, ///< LLDB gives a file that has none a checksum of 4 bytes.
};

/// Calls `read` for each object in the array that is the member `key`.
static struct weft_error *
read_each(struct bundle_reader *r, const struct value *parent, const char *key,
          struct weft_error *(*read)(struct bundle_reader *r, const struct value *item)) {
    struct value array = value_member(parent, key);
    size_t count = 0;
    TRY(value_array(&array, &count));
    for (size_t i = 0; i < count; i++) {
        struct value item = value_item(&array, i);
        TRY(value_object(&item));
        TRY(read(r, &item));
    }
    return NULL;
}

static uint32_t last_pid(const struct description *description) {
    return description->pids.items[description->pids.count - 1];
}

static struct weft_error *read_thread(struct bundle_reader *r, const struct value *value) {
    struct bundle_thread thread = {.pid = last_pid(&r->description)};
    TRY(value_id(value, "tid", HIGHEST_ID, &thread.tid));
    TRY(value_string(value, "iptTrace", true, &thread.stream));
    TRY_ALLOC(vec_push(&r->description.threads, thread));
    return NULL;
}

static struct weft_error *read_uuid(const struct value *module, struct build_id *id) {
    const char *text = "";
    TRY(value_string(module, "uuid", true, &text));
    while (*(text += strspn(text, "-"))) {
        if (!isxdigit((unsigned char)text[0]) || !isxdigit((unsigned char)text[1])) {
            struct value uuid = value_member(module, "uuid");
            return value_fault(&uuid, "expected pairs of hexadecimal digits");
        }
        if (id->size < BUILD_ID_MAX)
            id->bytes[id->size++] = (uint8_t)strtoul((char[]){text[0], text[1], 0}, NULL, 16);
        text += 2;
    }
    if (id->size < SHORTEST_BUILD_ID)
        *id = (struct build_id){0};
    return NULL;
}

static struct weft_error *read_module(struct bundle_reader *r, const struct value *value) {
    struct bundle_module module = {.pid = last_pid(&r->description)};
    TRY(value_string(value, "systemPath", false, &module.system_path));
    TRY(value_string(value, "file", true, &module.file));
    TRY(value_wide(value, "loadAddress", &module.load_address));
    TRY(read_uuid(value, &module.build_id));
    TRY_ALLOC(vec_push(&r->description.modules, module));
    return NULL;
}

static struct weft_error *read_process(struct bundle_reader *r, const struct value *value) {
    uint32_t pid = 0;
    TRY(value_id(value, "pid", HIGHEST_ID, &pid));
    TRY_ALLOC(vec_push(&r->description.pids, pid));
    TRY(value_string(value, "triple", true, &r->description.triple));
    TRY(read_each(r, value, "threads", read_thread));
    return read_each(r, value, "modules", read_module);
}

static struct weft_error *read_cpu(struct bundle_reader *r, const struct value *value) {
    struct description *description = &r->description;
    struct bundle_cpu cpu = {0};
    TRY(value_id(value, "id", HIGHEST_CPU, &cpu.id));
    uint32_t index = map_intern(&description->cpu_ids, cpu.id, 0);
    TRY_ALLOC(index != NO_ID);
    if (index < description->cpus.count)
        return value_fault(value, "repeated CPU id");
    TRY(value_string(value, "iptTrace", false, &cpu.stream));
    TRY(value_string(value, "contextSwitchTrace", false, &cpu.switches));
    TRY_ALLOC(vec_push(&description->cpus, cpu));
    return NULL;
}

static struct weft_error *read_cpu_info(const struct value *value, struct pt_cpu_info *info) {
    const char *vendor = NULL;
    TRY(value_object(value));
    TRY(value_string(value, "vendor", false, &vendor));
    TRY(value_id(value, "family", HIGHEST_ID, &info->family));
    TRY(value_id(value, "model", HIGHEST_ID, &info->model));
    TRY(value_id(value, "stepping", HIGHEST_ID, &info->stepping));
    info->known = true;
    info->is_intel = strcmp(vendor, "GenuineIntel") == 0;
    return NULL;
}

static struct weft_error *read_conversion(const struct value *value, struct tsc_conversion *ret) {
    uint32_t shift = 0;
    TRY(value_object(value));
    TRY(value_id(value, "timeMult", UINT32_MAX, &ret->mult));
    TRY(value_id(value, "timeShift", 63, &shift));
    ret->shift = (uint16_t)shift;
    struct value mult = value_member(value, "timeMult");
    if (!ret->mult)
        return value_fault(&mult, "expected integer above 0");
    return value_wide(value, "timeZero", &ret->zero);
}

static struct weft_error *read_rates(const struct value *value, struct pt_rates *ret) {
    uint32_t shift = 0;
    uint32_t ratio = 0;
    TRY(value_object(value));
    TRY(value_id(value, "mtcShift", 15, &shift));
    TRY(value_id(value, "tscPerCtcNumerator", UINT32_MAX, &ret->ctc_numerator));
    TRY(value_id(value, "tscPerCtcDenominator", UINT32_MAX, &ret->ctc_denominator));
    TRY(value_id(value, "nonTurboRatio", UINT8_MAX, &ratio));
    ret->mtc_shift = (uint8_t)shift;
    ret->non_turbo_ratio = (uint8_t)ratio;
    return NULL;
}

static struct weft_error *read_kernel(struct bundle_reader *r, const struct value *value) {
    struct description *description = &r->description;
    struct bundle_module module = {.pid = KERNEL_PID, .load_address = KERNEL_ADDRESS};
    TRY(value_object(value));
    if (description->pids.count)
        return value_fault(value, "\"processes\" must be empty when there is a kernel");
    if (!description->is_per_cpu)
        return value_fault(value, "\"cpus\" is required when there is a kernel");
    TRY(value_string(value, "file", false, &module.system_path));
    if (value_member(value, "loadAddress").json)
        TRY(value_wide(value, "loadAddress", &module.load_address));
    TRY_ALLOC(vec_push(&description->modules, module));
    r->trace->pt.is_kernel_bundle = true;
    return NULL;
}

static struct weft_error *read_clocks(struct bundle_reader *r, const struct value *root) {
    struct value conversion = value_member(root, "tscPerfZeroConversion");
    if (conversion.json || r->description.is_per_cpu)
        TRY(read_conversion(&conversion, &r->trace->pt.conversion));
    struct value rates = value_member(root, "clockRates");
    return rates.json ? read_rates(&rates, &r->trace->pt.rates) : NULL;
}

static struct weft_error *read_root(struct bundle_reader *r, const struct value *root) {
    const char *type = NULL;
    TRY(value_object(root));
    TRY(value_string(root, "type", false, &type));
    struct value member = value_member(root, "type");
    if (strcmp(type, "intel-pt") != 0)
        return value_fault(&member, "expected \"intel-pt\"");

    struct value kernel = value_member(root, "kernel");
    if (!kernel.json || value_member(root, "processes").json)
        TRY(read_each(r, root, "processes", read_process));
    member = value_member(root, "cpuInfo");
    TRY(read_cpu_info(&member, &r->trace->pt.cpu_info));
    r->description.is_per_cpu = value_member(root, "cpus").json != NULL;
    if (r->description.is_per_cpu)
        TRY(read_each(r, root, "cpus", read_cpu));
    TRY(read_clocks(r, root));
    return kernel.json ? read_kernel(r, &kernel) : NULL;
}

static void tokener_cleanup(struct json_tokener **tokener) {
    if (*tokener)
        json_tokener_free(*tokener);
}

/// json-c needs far more memory than the text does, and crashes if it cannot have it.
static struct weft_error *check_room(const struct input *file, const uint8_t *text, size_t size) {
    size_t values = 0;
    for (size_t i = 0; i < size; i++)
        values += text[i] == ',' || text[i] == '{' || text[i] == '[';
    if (values > MOST_VALUES)
        return error_create(WEFT_ERROR_LIMIT, &(struct error_context){.file = file->path},
                            "a bundle's description may have at most %d values", MOST_VALUES);
    TRY_ALLOC(has_headroom(1 + ((values * BYTES_PER_VALUE + 3 * size) >> 20)));
    return NULL;
}

struct weft_error *bundle_read_description(struct bundle_reader *r, const struct input *file) {
    if (file->size > LARGEST_DESCRIPTION)
        return error_create(WEFT_ERROR_LIMIT, &(struct error_context){.file = file->path},
                            "a bundle's description may have at most %d bytes",
                            LARGEST_DESCRIPTION);
    AUTO_FREE uint8_t *text = NULL;
    size_t size = 0;
    TRY(input_load(file, 0, file->size, &text, &size));
    TRY(check_room(file, text, size));
    AUTO(tokener_cleanup) struct json_tokener *tokener = json_tokener_new();
    TRY_ALLOC(tokener);
    size_t mark = input_starts_with(file, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK))
                      ? MIN(strlen(BYTE_ORDER_MARK), size)
                      : 0;
    r->description.json = json_tokener_parse_ex(tokener, (char *)text + mark, (int)(size - mark));
    enum json_tokener_error error = json_tokener_get_error(tokener);
    if (error != json_tokener_success)
        return input_damage(file, mark + json_tokener_get_parse_end(tokener),
                            "the bundle's description is not JSON: %s",
                            error == json_tokener_continue ? "it is cut short"
                                                           : json_tokener_error_desc(error));
    size_t end = mark + json_tokener_get_parse_end(tokener);
    if (end < size && text[end])
        return input_damage(file, end, "other text follows the bundle's description");
    return read_root(r, &(struct value){.json = r->description.json, .key = file->path});
}

void description_free(struct description *description) {
    json_object_put(description->json);
    vec_free(&description->pids);
    vec_free(&description->threads);
    vec_free(&description->modules);
    vec_free(&description->cpus);
    map_free(&description->cpu_ids);
}
