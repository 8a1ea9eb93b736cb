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

/// Likewise for a text. NULL differs from every text.
static inline uint64_t digest_text(uint64_t digest, const char *text) {
    if (!text)
        return digest_word(digest, UINT64_MAX);
    uint64_t word = 0;
    size_t length = 0;
    for (; text[length]; length++) {
        word = word << 8 | (uint8_t)text[length];
        if (length % sizeof word == sizeof word - 1)
            digest = digest_word(digest, word);
    }
    return digest_word(digest_word(digest, word), length);
}
