/// The two files of each location.
///
/// Whenever libotf2 opens one, it searches all the locations that it knows. So it is told of only
/// one, whose files then become each location's in turn.
#include "base/file.h"
#include "export/otf2/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define STAND_IN (OTF2_UNDEFINED_LOCATION - 1)

/// From malloc.
static char *path_of(const struct otf2_writer *w, uint64_t location, const char *ending) {
    char *path = NULL;
    int length =
        asprintf(&path, "%s/" ARCHIVE_NAME "/%" PRIu64 ".%s", w->job->folder, location, ending);
    return length < 0 ? NULL : path;
}

static struct weft_error *write_error(const struct otf2_writer *w) {
    return error_system(errno, w->job->path, "write the archive");
}

static struct weft_error *take_events(const struct otf2_writer *w, uint64_t location) {
    AUTO_FREE char *from = path_of(w, STAND_IN, "evt");
    AUTO_FREE char *to = path_of(w, location, "evt");
    TRY_ALLOC(from && to);
    return rename(from, to) == 0 ? NULL : write_error(w);
}

bool otf2_stamp(struct otf2_writer *w, struct location *location, uint64_t time, uint64_t *ret) {
    if (!location->events && w->failure == OTF2_SUCCESS) {
        location->id = w->location_count++;
        location->events = w->otf2.get_evt_writer(w->archive, STAND_IN);
        otf2_allocated(w, location->events);
    }
    if (time != UNKNOWN)
        location->time = MAX(location->time, MIN(time, w->end));
    location->time = MAX(location->time, w->start);
    *ret = location->time - w->job->selection.origin;
    return w->failure == OTF2_SUCCESS;
}

void otf2_close_location(struct otf2_writer *w, struct location *location, OTF2_StringRef name,
                         OTF2_LocationType type, uint32_t group) {
    if (!location->events)
        return;
    uint64_t events = 0;
    otf2_check(w, w->otf2.get_number_of_events(location->events, &events));
    otf2_check(w, w->otf2.close_evt_writer(w->archive, location->events));
    otf2_check(w, w->otf2.define_location(w->global, location->id, name, type, events, group));
    if (w->failure == OTF2_SUCCESS)
        otf2_stop(w, take_events(w, location->id));
}

static struct weft_error *write_copy(const struct otf2_writer *w, const char *path,
                                     const char *bytes, size_t size) {
    AUTO(fd_cleanup) int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    return fd >= 0 && file_write_all(fd, bytes, size) ? NULL : write_error(w);
}

/// A link costs far less than a file to make and to remove. File systems limit their number, and
/// some have none: then the next is a copy, to which those after it are linked.
static struct weft_error *copy_definitions(const struct otf2_writer *w) {
    AUTO_FREE char *original = path_of(w, STAND_IN, "def");
    TRY_ALLOC(original);
    AUTO_FREE char *bytes = NULL;
    size_t size = 0;
    TRY(file_read_all(original, OTF2_CHUNK_SIZE_MAX, &bytes, &size));
    AUTO_FREE char *copy = NULL;
    for (uint64_t id = 0; id < w->location_count; id++) {
        TRY(progress_report(&w->job->progress, "closing the archive", id, w->location_count));
        AUTO_FREE char *path = path_of(w, id, "def");
        TRY_ALLOC(path);
        if (copy && link(copy, path) == 0)
            continue;
        TRY(write_copy(w, path, bytes, size));
        free(copy);
        copy = TAKE(path);
    }
    return unlink(original) == 0 ? NULL : write_error(w);
}

void otf2_write_local_definitions(struct otf2_writer *w) {
    otf2_check(w, w->otf2.open_def_files(w->archive));
    OTF2_DefWriter *local = w->otf2.get_def_writer(w->archive, STAND_IN);
    if (otf2_allocated(w, local))
        otf2_check(w, w->otf2.close_def_writer(w->archive, local));
    otf2_check(w, w->otf2.close_def_files(w->archive));
    if (w->failure == OTF2_SUCCESS)
        otf2_stop(w, copy_definitions(w));
}
