/// Decodes a stream with libipt: counts its instructions by blocks, or sums every address.
///
///     pt-libipt count|addresses STREAM PROGRAM
#include <err.h>
#include <fcntl.h>
#include <intel-pt.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LOAD_ADDRESS = 0x400000,
};

static uint64_t count, sum;

static int count_blocks(const struct pt_config *config, struct pt_image *image) {
    struct pt_block_decoder *decoder = pt_blk_alloc_decoder(config);
    pt_blk_set_image(decoder, image);
    int status = pt_blk_sync_forward(decoder);
    while (status >= 0) {
        struct pt_event event;
        struct pt_block block;
        block.ninsn = 0;
        status = status & pts_event_pending ? pt_blk_event(decoder, &event, sizeof event)
                                            : pt_blk_next(decoder, &block, sizeof block);
        count += block.ninsn;
    }
    return status;
}

static int sum_addresses(const struct pt_config *config, struct pt_image *image) {
    struct pt_insn_decoder *decoder = pt_insn_alloc_decoder(config);
    pt_insn_set_image(decoder, image);
    int status = pt_insn_sync_forward(decoder);
    while (status >= 0) {
        struct pt_event event;
        struct pt_insn instruction;
        if (status & pts_event_pending)
            status = pt_insn_event(decoder, &event, sizeof event);
        else if ((status = pt_insn_next(decoder, &instruction, sizeof instruction)) >= 0)
            sum += instruction.ip ^ count++;
    }
    return status;
}

int main(int argc, char **argv) {
    if (argc != 4)
        errx(2, "usage: pt-libipt count|addresses STREAM PROGRAM");
    int fd = open(argv[2], O_RDONLY);
    size_t size = (size_t)lseek(fd, 0, SEEK_END);
    uint8_t *stream = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (stream == MAP_FAILED)
        err(1, "%s", argv[2]);

    // Through a section cache, as libipt advises, so that decoded blocks are kept.
    struct pt_image_section_cache *cache = pt_iscache_alloc(NULL);
    struct pt_image *image = pt_image_alloc(NULL);
    int section = pt_iscache_add_file(cache, argv[3], 0, UINT32_MAX, LOAD_ADDRESS);
    if (section < 0 || pt_image_add_cached(image, cache, section, NULL) < 0)
        errx(1, "cannot load %s", argv[3]);

    struct pt_config config = {.size = sizeof config, stream, stream + size};
    int status = strcmp(argv[1], "count") == 0 ? count_blocks(&config, image)
                                               : sum_addresses(&config, image);
    if (status != -pte_eos)
        errx(1, "%s", pt_errstr(pt_errcode(status)));
    printf("instructions %" PRIu64 "\nsum %" PRIu64 "\n", count, sum);
    return 0;
}
