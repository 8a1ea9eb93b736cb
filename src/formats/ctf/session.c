#include "formats/ctf/session.h"

#include "base/strbuf.h"

enum {
    MOST_NAMED = 4,
};

/// Opens a member if it is the metadata of a trace. An empty one is of a session that still runs.
static struct weft_error *open_metadata(const struct input *folder, size_t index,
                                        struct input **ret) {
    if (strcmp(path_base(input_member_name(folder, index)), "metadata") != 0)
        return NULL;
    AUTO(input_cleanup) struct input *file = NULL;
    TRY(input_open_nth(folder, index, &file));
    if (!file->size || ctf_is_metadata(file))
        *ret = TAKE(file);
    return NULL;
}

bool ctf_session_exists(const struct input *folder) {
    for (size_t i = 0; i < folder->member_count; i++) {
        AUTO(input_cleanup) struct input *file = NULL;
        AUTO(error_cleanup) struct weft_error *err = open_metadata(folder, i, &file);
        if (err || file) // Reading will say why it cannot be opened.
            return true;
    }
    return false;
}

bool ctf_is_kernel(const struct ctf_metadata *metadata) {
    const char *domain = ctf_setting(metadata, "domain");
    return !domain || strcmp(domain, "ust") != 0;
}

/// What is known while the folder is searched.
struct search {
    struct ctf_session *session;
    struct builder *builder;
    struct map by_content, by_uuid; ///< To an index in the session's `metadata`.
    struct warnings failures;
    struct strbuf separate; ///< The names of traces that cannot be read with the first.
    size_t separate_count;
};

static void search_free(struct search *search) {
    map_free(&search->by_content);
    map_free(&search->by_uuid);
    warnings_free(&search->failures);
    strbuf_free(&search->separate);
}

/// The chunks of a rotated session mostly have the same metadata, which is then kept once.
static struct weft_error *load_metadata(struct search *search, const struct input *file,
                                        struct ctf_metadata **ret) {
    struct ctf_session *session = search->session;
    AUTO_FREE uint8_t *bytes = NULL;
    size_t size = 0;
    TRY(input_load(file, 0, (uint64_t)CTF_MOST_METADATA_MIB << 20, &bytes, &size));
    uint64_t hash = hash_bytes(hash_seed(search), bytes, size);
    uint32_t id = map_get(&search->by_content, hash, (uint32_t)file->size);
    if (id == NO_ID) {
        id = (uint32_t)session->metadata.count;
        TRY_ALLOC(vec_reserve(&session->metadata, id + 1));
        TRY(ctf_metadata_read(file, &session->metadata.items[id]));
        session->metadata.count++;
        TRY_ALLOC(map_put(&search->by_content, hash, (uint32_t)file->size, id));
    }
    *ret = session->metadata.items[id];
    return NULL;
}

/// Reads a file's first packet, which says whose it is.
static struct weft_error *add_file(struct search *search, struct ctf_file file) {
    struct ctf_session *session = search->session;
    AUTO(ctf_stream_free) struct ctf_stream stream = ctf_stream_over(session->folder, &file, 1);
    enum ctf_item item = ITEM_END;
    struct weft_error *err = ctf_stream_next(&stream, &item);
    builder_loss(search->builder, &(struct loss_event){LOSS_UNREAD_BYTES, stream.unread_bytes,
                                                       UNKNOWN, NO_ID, NO_ID, 0});
    if (err || item == ITEM_END)
        return builder_damage(search->builder, err);
    file.channel = stream.channel;
    file.instance = stream.packet.instance != UNKNOWN ? stream.packet.instance : stream.packet.cpu;
    file.begin = stream.packet.begin;
    file.sequence = stream.packet.sequence;
    session->size += session->folder->members[file.member].size;
    TRY_ALLOC(vec_push(&session->files, file));
    return NULL;
}

static bool same_boot(const struct ctf_metadata *a, const struct ctf_metadata *b) {
    const char *first = a->channels.items[0].clock.uuid;
    const char *second = b->channels.items[0].clock.uuid;
    return !first || !second || strcmp(first, second) == 0;
}

/// A session has one kernel trace at most, and any number from user space on the same clock.
static void join_session(struct search *search, const struct ctf_metadata *metadata,
                         const char *name) {
    const struct ctf_metadata *main = search->session->main;
    bool separate =
        main && (!same_boot(main, metadata) || (ctf_is_kernel(main) && ctf_is_kernel(metadata)));
    if (!separate && main && !ctf_is_kernel(metadata))
        return;
    if (!separate) {
        search->session->main = metadata;
        if (search->separate_count > 1)
            return;
        search->separate_count = 0;
        strbuf_truncate(&search->separate, 0);
    }
    if (++search->separate_count <= MOST_NAMED + 1) {
        strbuf_separate(&search->separate, ", ");
        strbuf_add(&search->separate, search->separate_count > MOST_NAMED ? "..." : name);
    }
}

static struct weft_error *add_trace(struct search *search, size_t index,
                                    struct ctf_metadata *metadata) {
    const struct input *folder = search->session->folder;
    AUTO(input_cleanup) struct input *trace = NULL;
    TRY(input_open_parent(folder, index, &trace));

    size_t known = search->by_uuid.count;
    uint64_t key = metadata->has_uuid ? hash_bytes(0, metadata->uuid, CTF_UUID_SIZE) : index;
    struct ctf_file file = {.metadata = metadata,
                            .trace = map_intern(&search->by_uuid, key, metadata->has_uuid)};
    TRY_ALLOC(file.trace != NO_ID);
    if (file.trace == known)
        join_session(search, metadata, input_name_in(folder, trace));

    for (size_t i = 0; i < trace->member_count; i++) {
        file.member = (size_t)(trace->members - folder->members) + i;
        if (file.member != index && !strchr(input_member_name(trace, i), '/'))
            TRY(add_file(search, file));
    }
    return builder_progress(search->builder, 0, search->session->size);
}

static struct weft_error *visit(struct search *search, size_t index) {
    AUTO(input_cleanup) struct input *file = NULL;
    TRY(open_metadata(search->session->folder, index, &file));
    if (!file)
        return NULL;
    struct ctf_metadata *metadata = NULL;
    struct weft_error *err = load_metadata(search, file, &metadata);
    return metadata ? add_trace(search, index, metadata) : warnings_add(&search->failures, err);
}

static int compare_streams(const struct ctf_file *a, const struct ctf_file *b) {
    if (a->trace != b->trace)
        return COMPARE(a->trace, b->trace);
    if (a->channel->id != b->channel->id)
        return COMPARE(a->channel->id, b->channel->id);
    if (a->instance != b->instance)
        return COMPARE(a->instance, b->instance);
    return a->instance == UNKNOWN ? COMPARE(a->member, b->member) : 0;
}

/// The numbers in the files' names wrap, so only their content gives the order.
static int compare_files(const void *left, const void *right) {
    const struct ctf_file *a = left;
    const struct ctf_file *b = right;
    int order = compare_streams(a, b);
    order = order ? order : COMPARE(a->begin, b->begin);
    order = order ? order : COMPARE(a->sequence, b->sequence);
    return order ? order : COMPARE(a->member, b->member);
}

/// Each tracer measures the offset of the boot's clock anew, and they differ a little.
static void share_clock(struct ctf_session *session) {
    const struct ctf_clock clock = session->main->channels.items[0].clock;
    for (size_t i = 0; clock.uuid && i < session->metadata.count; i++) {
        const struct ctf_metadata *metadata = session->metadata.items[i];
        for (size_t j = 0; j < metadata->channels.count; j++) {
            struct ctf_clock *own = &metadata->channels.items[j].clock;
            if (own->uuid && !strcmp(own->uuid, clock.uuid) && own->frequency == clock.frequency)
                *own = clock;
        }
    }
}

struct weft_error *ctf_session_open(struct ctf_session *session, const struct input *folder,
                                    struct builder *builder) {
    AUTO(search_free) struct search search = {.session = session, .builder = builder};
    session->folder = folder;
    for (size_t i = 0; i < folder->member_count; i++)
        TRY(visit(&search, i));
    for (size_t i = 0; i < search.failures.list.count; i++) {
        struct weft_error *failure = TAKE(search.failures.list.items[i]);
        TRY(session->main ? builder_damage(builder, failure) : failure);
    }
    if (!session->main)
        return input_damage(folder, 0, "the metadata changed while it was being read");
    TRY_ALLOC(!search.separate.failed);
    if (search.separate_count > 1)
        return input_has_several(folder, search.separate_count, strbuf_text(&search.separate));
    vec_sort(&session->files, compare_files);
    share_clock(session);
    return NULL;
}

size_t ctf_session_stream_length(const struct ctf_session *session, size_t first) {
    const struct ctf_file *files = session->files.items;
    size_t end = first + 1;
    while (end < session->files.count && !compare_streams(&files[first], &files[end]))
        end++;
    return end - first;
}

void ctf_session_free(struct ctf_session *session) {
    for (size_t i = 0; i < session->metadata.count; i++)
        ctf_metadata_destroy(session->metadata.items[i]);
    vec_free(&session->metadata);
    vec_free(&session->files);
}
