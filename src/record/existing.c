#include "record/existing.h"

#include "record/bytes.h"
#include "record/identity.h"

#include <sys/mman.h>

/// Splits off the next word, which ends at one of the separators.
static char *next_word(char **line, const char *separators) {
    char *word = *line + strspn(*line, " ");
    *line = word + strcspn(word, separators);
    if (**line)
        *(*line)++ = '\0';
    return word;
}

static uint64_t next_number(char **line, const char *separators, int base) {
    return strtoull(next_word(line, separators), NULL, base);
}

static void add_mapping(struct stream *stream, uint16_t mode, struct mapping_record map,
                        const char *path, struct build_id id) {
    AUTO(strbuf_free) struct strbuf body = {0};
    strbuf_add_bytes(&body, &map, sizeof map);
    bytes_name(&body, path);
    if (mode == PERF_RECORD_MISC_USER && !body.failed)
        id = modules_note_record(&stream->modules, 0, body.data);
    if (id.size && !body.failed) {
        memset(map.spare, 0, sizeof map.spare);
        memcpy(map.build_id, id.bytes, sizeof map.build_id);
        map.build_id_size = id.size;
        memcpy(body.data, &map, sizeof map);
        mode |= PERF_RECORD_MISC_MMAP_BUILD_ID;
    }
    stream_make_up(stream, PERF_RECORD_MMAP2, mode, &body, (struct trailer){map.pid, map.tid});
}

/// "NAME SIZE USERS DEPENDENTS STATE ADDRESS"
static void add_kernel_module(struct stream *stream, char *line) {
    const char *name = next_word(&line, " ");
    struct mapping_record map = {.pid = NO_ID, .size = next_number(&line, " ", 10)};
    const char *address = strstr(line, " 0x");
    map.start = address ? strtoull(address, NULL, 16) : 0;

    char notes[160];
    char path[128];
    snprintf(notes, sizeof notes, "/sys/module/%.100s/notes/.note.gnu.build-id", name);
    snprintf(path, sizeof path, "[%.100s]", name);
    if (map.start)
        add_mapping(stream, PERF_RECORD_MISC_KERNEL, map, path, build_id_of_notes_file(notes));
}

void existing_add_kernel(struct stream *stream) {
    uint64_t start = identity_kernel_address();
    struct mapping_record map = {
        .pid = NO_ID, .start = start, .size = start ? UINT64_MAX - start : 0, .file_offset = start};
    add_mapping(stream, PERF_RECORD_MISC_KERNEL, map, KERNEL_PATH KERNEL_ANCHOR,
                build_id_of_notes_file(RUNNING_KERNEL_NOTES));

    AUTO_FREE char *modules = sysfs_read_whole("/proc/modules");
    for (char *rest = modules, *line; (line = strsep(&rest, "\n"));)
        add_kernel_module(stream, line);
}

/// "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH"
static void add_process_mapping(struct stream *stream, pid_t pid, char *line) {
    struct mapping_record map = {.pid = (uint32_t)pid, .tid = (uint32_t)pid};
    map.start = next_number(&line, "-", 16);
    map.size = next_number(&line, " ", 16) - map.start;
    const char *permissions = next_word(&line, " ");
    if (!strchr(permissions, 'x'))
        return;
    map.protection = PROT_READ | PROT_EXEC;
    map.flags = strchr(permissions, 's') ? MAP_SHARED : MAP_PRIVATE;
    map.file_offset = next_number(&line, " ", 16);
    map.major = (uint32_t)next_number(&line, ":", 16);
    map.minor = (uint32_t)next_number(&line, " ", 16);
    map.inode = next_number(&line, " ", 10);
    const char *path = line + strspn(line, " ");
    add_mapping(stream, PERF_RECORD_MISC_USER, map, *path ? path : "//anon", (struct build_id){0});
}

struct weft_error *existing_add_process(struct stream *stream, pid_t pid) {
    AUTO(name_list_free) struct name_list tids = {0};
    TRY(sysfs_list(&tids, "/proc/%d/task", pid));
    for (size_t i = 0; i < tids.names.count; i++) {
        struct trailer task = {(uint32_t)pid, (uint32_t)strtoul(tids.names.items[i], NULL, 10)};
        AUTO(strbuf_free) struct strbuf body = {0};
        bytes_u32(&body, task.pid);
        bytes_u32(&body, task.tid);
        // perf has room for the 15 characters that the kernel's own records hold.
        struct sysfs_line name = sysfs_read("/proc/%d/task/%u/comm", pid, task.tid);
        name.text[15] = '\0';
        bytes_name(&body, name.text);
        stream_make_up(stream, PERF_RECORD_COMM, 0, &body, task);
    }

    AUTO_FREE char *maps = sysfs_read_whole("/proc/%d/maps", pid);
    for (char *rest = maps, *line; (line = strsep(&rest, "\n"));)
        add_process_mapping(stream, pid, line);
    return NULL;
}

struct weft_error *existing_add_all_processes(struct stream *stream) {
    AUTO(name_list_free) struct name_list entries = {0};
    TRY(sysfs_list(&entries, "/proc"));
    for (size_t i = 0; i < entries.names.count; i++) {
        pid_t pid = (pid_t)strtol(entries.names.items[i], NULL, 10);
        if (pid > 0)
            TRY(existing_add_process(stream, pid));
    }
    return NULL;
}
