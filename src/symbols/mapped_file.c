#include "symbols/mapped_file.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool mapped_file_open(struct mapped_file *file, int fd, uint64_t start, uint64_t size) {
    *file = (struct mapped_file){.bytes = cursor_over(NULL, 0, false)};
    struct stat status;
    if (fstat(fd, &status) != 0)
        return false;
    // An archive may claim more than it has, and pages past the end of a file fault.
    uint64_t end = (uint64_t)status.st_size;
    size = start < end ? MIN(size, end - start) : 0;
    if (!size)
        return true;
    if (size > SIZE_MAX / 2) {
        errno = EFBIG;
        return false;
    }
    size_t lead = start % (uint64_t)sysconf(_SC_PAGESIZE);
    uint8_t *mapping = mmap(NULL, lead + size, PROT_READ, MAP_PRIVATE, fd, (off_t)(start - lead));
    if (mapping == MAP_FAILED)
        return false;
    *file = (struct mapped_file){cursor_over(mapping + lead, size, false), mapping, lead + size};
    return true;
}

void mapped_file_close(struct mapped_file *file) {
    if (file->mapping)
        munmap(TAKE(file->mapping), file->mapping_size);
}
