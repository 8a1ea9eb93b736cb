/// A 64-bit digest for keys that are written out. Unlike base/hash.h, it is the same on every
/// machine and in every release. It does not resist someone who looks for collisions.
#pragma once

#include "base/base.h"

/// The digest of what `digest` stands for, followed by a word.
static inline uint64_t digest_word(uint64_t digest, uint64_t word) {
    uint64_t mixed = (digest + 0x9e3779b97f4a7c15U) * 0xd1342543de82ef95U ^ word;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebU;
    return mixed ^ mixed >> 31;
}

/// Likewise for bytes.
static inline uint64_t digest_bytes(uint64_t digest, const void *bytes, size_t size) {
    uint64_t word = 0;
    for (size_t i = 0; i < size; i++) {
        word = word << 8 | ((const uint8_t *)bytes)[i];
        if (i % sizeof word == sizeof word - 1)
            digest = digest_word(digest, word);
    }
    return digest_word(digest_word(digest, word), size);
}

/// Likewise for a text. NULL differs from every text.
static inline uint64_t digest_text(uint64_t digest, const char *text) {
    return text ? digest_bytes(digest, text, strlen(text)) : digest_word(digest, UINT64_MAX);
}
