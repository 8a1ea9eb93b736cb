/// Tells the user what a file that is no trace looks like.
#include "input/input.h"

#define MAGIC(bytes) bytes, sizeof(bytes) - 1
#define CTF_PART "one file of an LTTng trace, whose whole folder is needed"

static const struct {
    const char *magic;
    size_t size;
    const char *description;
} signatures[] = {
    {MAGIC("\177ELF"), "an ELF program, library or core dump"},
    {MAGIC("MZ"), "a Windows program or library"},
    {MAGIC("Microsoft C/C++ MSF"), "a PDB symbol file"},
    {MAGIC("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"),
     "a compound file, such as a .diagsession that has to be unpacked first"},
    {MAGIC("#!"), "a script"},
    {MAGIC("PK\3\4"), "the first bytes of a zip archive"},
    {MAGIC("7z\xbc\xaf"), "a 7z archive"},
    {MAGIC("BZh"), "bzip2 data, which has to be unpacked first"},
    {MAGIC("\x04\x22\x4d\x18"), "lz4 data, which has to be unpacked first"},
    {MAGIC("\x1f\x8b"), "gzip data"},
    {MAGIC("\x17\x08\x44tracing"), "a trace-cmd recording"},
    {MAGIC("\xc1\x1f\xfc\xc1"), CTF_PART},
    {MAGIC("\xc1\xfc\x1f\xc1"), CTF_PART},
    {MAGIC("\x57\x1d\xd1\x75"), CTF_PART},
    {MAGIC("\x75\xd1\x1d\x57"), CTF_PART},
    {MAGIC("/* CTF 1."), CTF_PART},
    {MAGIC("\x1e{"), CTF_PART},
    {MAGIC("gmon"), "a gprof profile"},
    {MAGIC("FLR\0"), "a Java flight recording"},
    {MAGIC("DTiJ"), "a jitdump file, which goes beside a trace"},
    {MAGIC("SQLite format 3"), "an SQLite database"},
    {MAGIC("PAR1"), "a Parquet file"},
    {MAGIC("%PDF"), "a PDF document"},
    {MAGIC("\x89PNG"), "a PNG image"},
    {MAGIC("\xff\xd8\xff"), "a JPEG image"},
    {MAGIC("version https://git-lfs"), "a Git LFS pointer in place of the real file"},
};

static const char *describe_text(const struct input *input) {
    struct cursor text = input_head(input, false);
    uint8_t first = ' ';
    while (first <= ' ' && cursor_left(&text))
        first = cursor_u8(&text);
    if (first == '<')
        return "HTML, XML or SVG text";
    return first == '{' || first == '[' ? "JSON text" : "plain text";
}

const char *input_describe(const struct input *input) {
    if (input->is_folder)
        return input->archive ? "an archive with no trace in it" : "a folder with no trace in it";
    if (!input->head_size)
        return "an empty file";
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        if (input_starts_with(input, signatures[i].magic, signatures[i].size))
            return signatures[i].description;
    }

    size_t zeros = 0;
    size_t controls = 0;
    for (size_t i = 0; i < input->head_size; i++) {
        uint8_t byte = input->head[i];
        zeros += byte == 0;
        controls += byte < '\t' || (byte > '\r' && byte < ' ' && byte != '\033');
    }
    if (zeros == input->head_size)
        return "a file of zeros";
    return controls ? "binary data of an unknown kind" : describe_text(input);
}
