/// Strings, the system tree, and the groups of locations.
#include "export/otf2/writer.h"

enum {
    LONGEST_STRING = 1 << 16, ///< A definition has to fit in one chunk.
    NS_PER_SECOND = 1000000000,
};

OTF2_StringRef otf2_name(struct otf2_writer *w, uint32_t name) {
    otf2_allocated(w, !w->names.failed);
    for (; w->string_count <= name; w->string_count++) {
        struct text text = names_get(&w->names, w->string_count);
        strbuf_truncate(&w->scratch, 0);
        strbuf_add_bytes(&w->scratch, text.data, MIN(text.length, LONGEST_STRING));
        otf2_allocated(w, !w->scratch.failed);
        otf2_check(w, w->otf2.define_string(w->global, w->string_count, strbuf_text(&w->scratch)));
    }
    return name;
}

OTF2_StringRef otf2_string(struct otf2_writer *w, const char *text) {
    return otf2_name(w, names_add(&w->names, text));
}

OTF2_StringRef otf2_printf(struct otf2_writer *w, const char *format, ...) {
    strbuf_truncate(&w->scratch, 0);
    va_list args;
    va_start(args, format);
    strbuf_vprintf(&w->scratch, format, args);
    va_end(args);
    otf2_allocated(w, !w->scratch.failed);
    return otf2_string(w, strbuf_text(&w->scratch));
}

static uint32_t add_node(struct otf2_writer *w, OTF2_StringRef name, const char *class,
                         uint32_t parent) {
    otf2_check(w, w->otf2.define_system_tree_node(w->global, w->node_count, name,
                                                  otf2_string(w, class), parent));
    return w->node_count++;
}

/// The node for a part of the hardware, which is defined once.
static uint32_t hardware_node(struct otf2_writer *w, struct map *nodes, const char *class,
                              uint32_t number, uint32_t parent, OTF2_SystemTreeDomain domain) {
    uint32_t node = map_get(nodes, key_of_pair(parent, number), domain);
    if (node != NO_ID || number == NO_ID)
        return number == NO_ID ? parent : node;
    node = add_node(w, otf2_printf(w, "%s %u", class, number), class, parent);
    otf2_check(w, w->otf2.define_system_tree_node_domain(w->global, node, domain));
    otf2_allocated(w, map_put(nodes, key_of_pair(parent, number), domain, node));
    return node;
}

static void add_cpu(struct otf2_writer *w, struct map *nodes, uint32_t cpu) {
    const struct machine *machine = &w->trace->machine;
    struct cpu_place place = {NO_ID, NO_ID};
    if (cpu < machine->place_count)
        place = machine->places[cpu];
    uint32_t node =
        hardware_node(w, nodes, "package", place.package, 0, OTF2_SYSTEM_TREE_DOMAIN_SOCKET);
    node = hardware_node(w, nodes, "core", place.core, node, OTF2_SYSTEM_TREE_DOMAIN_CORE);
    hardware_node(w, nodes, "cpu", cpu, node, OTF2_SYSTEM_TREE_DOMAIN_PU);
}

void otf2_define_machine(struct otf2_writer *w) {
    const struct weft_trace *trace = w->trace;
    otf2_check(w, w->otf2.define_clock_properties(w->global, NS_PER_SECOND,
                                                  w->start - w->job->selection.origin,
                                                  w->end - w->start, OTF2_UNDEFINED_TIMESTAMP));
    uint32_t root =
        add_node(w, otf2_string(w, trace->machine.host ? trace->machine.host : "machine"),
                 "machine", OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    otf2_check(w, w->otf2.define_system_tree_node_domain(w->global, root,
                                                         OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY));
    AUTO(map_free) struct map nodes = {0};
    for (uint32_t cpu = 0; cpu < trace->machine.place_count; cpu++)
        add_cpu(w, &nodes, cpu);
    for (uint32_t id = 0; id < trace->executions.count && otf2_goes_on(w); id++)
        add_cpu(w, &nodes, series_id(&trace->executions.cpu, id));
    for (uint32_t id = 0; id < trace->samples.count && otf2_goes_on(w); id++)
        add_cpu(w, &nodes, series_id(&trace->samples.cpu, id));
}

static OTF2_StringRef process_name(struct otf2_writer *w, const struct process *process) {
    if (!process)
        return otf2_string(w, "unknown process");
    const char *name = process->main_thread == NO_ID
                           ? NULL
                           : trace_thread_name(w->trace, process->main_thread, UNKNOWN);
    return name ? otf2_printf(w, "%s (%u)", name, process->pid)
                : otf2_printf(w, "process %u", process->pid);
}

uint32_t otf2_process_group(struct otf2_writer *w, uint32_t thread) {
    uint32_t key = w->trace->threads.items[thread].process;
    const struct process *process = key == NO_ID ? NULL : &w->trace->processes.items[key];
    uint32_t parent =
        process && process->parent != NO_ID ? map_get(&w->group_ids, process->parent, 0) : NO_ID;
    uint32_t id = NO_ID;
    if (!otf2_is_new(w, &w->group_ids, key, 0, &id))
        return id;

    struct process_group group = {.name = process_name(w, process)};
    group.node =
        add_node(w, group.name, "process", parent == NO_ID ? 0 : w->groups.items[parent].node);
    group.context = otf2_task_context(w, group.name, OTF2_UNDEFINED_CALLING_CONTEXT);
    otf2_check(w, w->otf2.define_location_group(w->global, id, group.name,
                                                OTF2_LOCATION_GROUP_TYPE_PROCESS, group.node,
                                                OTF2_UNDEFINED_LOCATION_GROUP));
    return otf2_allocated(w, vec_push(&w->groups, group)) ? id : NO_ID;
}

void otf2_define_groups(struct otf2_writer *w) {
    uint32_t id = 0;
    otf2_check(w, w->otf2.define_group(w->global, id++, otf2_string(w, "all threads"),
                                       OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_PTHREAD,
                                       OTF2_GROUP_FLAG_NONE, (uint32_t)w->thread_locations.count,
                                       w->thread_locations.items));
    for (uint32_t i = 0; i < w->groups.count; i++) {
        const struct process_group *group = &w->groups.items[i];
        otf2_check(w, w->otf2.define_group(w->global, id, group->name, OTF2_GROUP_TYPE_COMM_GROUP,
                                           OTF2_PARADIGM_PTHREAD, OTF2_GROUP_FLAG_NONE,
                                           (uint32_t)group->ranks.count, group->ranks.items));
        otf2_check(w, w->otf2.define_comm(w->global, i, group->name, id++, OTF2_UNDEFINED_COMM,
                                          OTF2_COMM_FLAG_NONE));
    }
    for (uint32_t i = 0; i < w->modules.count; i++) {
        const struct module_regions *module = &w->modules.items[i];
        if (module->regions.count)
            otf2_check(w, w->otf2.define_group(
                              w->global, id++, otf2_string(w, module_name(&w->trace->code, i)),
                              OTF2_GROUP_TYPE_REGIONS, OTF2_PARADIGM_SAMPLING, OTF2_GROUP_FLAG_NONE,
                              (uint32_t)module->regions.count, module->regions.items));
    }
}
