/// Reads the records that say which code lies where.
#include "formats/perf/reader.h"

#define KERNEL_NAME "[kernel.kallsyms]"

enum {
    KSYMBOL_BPF = 1,
    KSYMBOL_REMOVED = 1,
    PROTECTION_ANDROID_JIT = 0x4000, ///< Marks the mappings that simpleperf adds for compiled Java.
};

/// The kernel's names for memory with no file that could be opened behind it.
static const char *const anonymous_prefixes[] = {
    "//anon", "/dev/zero", "/anon_hugepage", "/SYSV", "/memfd:", "[anon", "[heap]", "[stack",
};

static bool is_anonymous(struct text path) {
    for (size_t i = 0; i < COUNT_OF(anonymous_prefixes); i++) {
        if (text_starts_with(path, anonymous_prefixes[i]))
            return true;
    }
    return !path.length;
}

static void identify_kernel_code(struct perf_reader *r, struct text path,
                                 struct mapping_event *map) {
    struct module_identity *module = &map->module;
    map->thread = NO_ID;
    if (!text_starts_with(path, KERNEL_NAME)) {
        module->kind = MODULE_KERNEL_MODULE;
        module->anchor = map->start;
        return;
    }
    // "[kernel.kallsyms]_text" gives the address of that symbol in place of a file offset.
    const char *symbol = module->path + strlen(KERNEL_NAME);
    module->kind = MODULE_KERNEL;
    module->anchor_name = *symbol && map->file_offset ? symbol : NULL;
    module->anchor = map->file_offset;
    module->path = builder_string(r->builder, text_of(KERNEL_NAME));
    r->has_kernel_map = true;
    if (!map->size) // A recorder that may not read the kernel's addresses writes zeros.
        map->size = UINT64_MAX;
}

static void identify_user_code(struct perf_reader *r, struct text path, struct mapping_event *map) {
    struct module_identity *module = &map->module;
    if (is_anonymous(path)) {
        module->kind = MODULE_ANONYMOUS;
        module->inode = 0;
        if (!path.length || text_starts_with(path, "//anon"))
            module->path = builder_string(r->builder, text_of("[anon]"));
    } else if (text_starts_with(path, "[vdso")) {
        module->kind = MODULE_VDSO;
    } else if (starts_with(path_base(module->path), "jit-") && ends_with(module->path, ".dump")) {
        builder_jitdump(r->builder, map->thread, module->path);
    }
}

static void read_file_identity(struct record *record, struct module_identity *module) {
    struct cursor identity = cursor_take(&record->body, 24);
    if (record->misc & MISC_MMAP_BUILD_ID) {
        uint8_t size = cursor_u8(&identity);
        module->build_id.size = MIN(size, BUILD_ID_MAX);
        cursor_skip(&identity, 3);
        cursor_copy(&identity, module->build_id.bytes, module->build_id.size);
    } else {
        cursor_skip(&identity, 8); // The device.
        module->inode = cursor_u64(&identity);
    }
}

static void add_mapping(struct perf_reader *r, const struct mapping_event *map) {
    // An assumed kernel covers every address, so it has to lie under its modules.
    if (map->module.kind == MODULE_KERNEL_MODULE && !r->has_kernel_map)
        perf_assume_kernel(r);
    builder_map(r->builder, map);
}

void perf_mmap_record(struct perf_reader *r, struct record *record, struct stamp *stamp) {
    struct cursor *body = &record->body;
    struct mapping_event map = {.module.kind = MODULE_FILE};
    uint32_t pid = cursor_u32(body);
    uint32_t tid = cursor_u32(body);
    map.start = cursor_u64(body);
    map.size = cursor_u64(body);
    map.file_offset = cursor_u64(body);
    if (record->type == RECORD_MMAP2) {
        read_file_identity(record, &map.module);
        // Its time is when the code was compiled, which may be days before the recording.
        if (cursor_u32(body) & PROTECTION_ANDROID_JIT)
            stamp->time = UNKNOWN;
        cursor_skip(body, 4); // Flags.
    }
    struct text path = cursor_text(body, cursor_left(body));
    if (body->overrun || record_mode(record) >= MODE_GUEST_KERNEL)
        return;

    map.module.path = builder_string(r->builder, path);
    map.is_data = record->misc & MISC_MMAP_DATA;
    if (pid == NO_ID || record_mode(record) == MODE_KERNEL) {
        identify_kernel_code(r, path, &map);
    } else if (pid != 0) {
        map.thread = perf_thread(r, pid, tid ? tid : pid, stamp);
        map.module.pid = pid; // JIT files are named by the pid as the recorder sees it.
        identify_user_code(r, path, &map);
    } else {
        return;
    }
    add_mapping(r, &map);
}

void perf_ksymbol_record(struct perf_reader *r, struct record *record) {
    struct cursor *body = &record->body;
    struct mapping_event map = {.thread = NO_ID, .module.kind = MODULE_KERNEL_MODULE};
    map.start = cursor_u64(body);
    map.size = cursor_u32(body);
    uint16_t kind = cursor_u16(body);
    uint16_t flags = cursor_u16(body);
    map.only_function = builder_string(r->builder, cursor_text(body, cursor_left(body)));
    if (!(flags & KSYMBOL_REMOVED))
        map.module.path =
            builder_string(r->builder, text_of(kind == KSYMBOL_BPF ? "[bpf]" : "[trampoline]"));
    if (!body->overrun)
        add_mapping(r, &map);
}

void perf_assume_kernel(struct perf_reader *r) {
    struct mapping_event map = {.module.path = KERNEL_NAME};
    identify_kernel_code(r, text_of(KERNEL_NAME), &map);
    builder_map(r->builder, &map);
}
