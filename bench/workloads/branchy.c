/// A program to be traced: it sorts through a comparison function, fills a search tree and runs a
/// small interpreter, on pseudo-random data. It has no C library.
#include <stddef.h>
#include <stdint.h>

#define APART __attribute__((noinline))

enum {
    COUNT = 1200,
};

struct node {
    uint32_t key;
    struct node *child[2];
};

static uint32_t seed = 1;
static uint32_t keys[COUNT];
static struct node nodes[COUNT];
static volatile uint32_t result;

static uint32_t next_random(void) {
    seed = seed * 1664525 + 1013904223;
    return seed >> 8;
}

APART static int is_less(uint32_t a, uint32_t b) {
    return a < b;
}

static int (*volatile comparison)(uint32_t, uint32_t) = is_less;

APART static void sort(uint32_t *items, size_t count) {
    if (count < 2)
        return;
    size_t low = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == count - 1 || comparison(items[i], items[count - 1])) {
            uint32_t moved = items[i];
            items[i] = items[low];
            items[low++] = moved;
        }
    }
    sort(items, low - 1);
    sort(items + low, count - low);
}

APART static struct node *insert(struct node *root, struct node *node) {
    if (!root)
        return node;
    if (node->key < root->key)
        root->child[0] = insert(root->child[0], node);
    else
        root->child[1] = insert(root->child[1], node);
    return root;
}

APART static uint32_t interpret(uint32_t operation, uint32_t value) {
    switch (operation % 6) {
    case 0:
        return value + operation;
    case 1:
        return value ^ operation >> 3;
    case 2:
        return value * 5;
    case 3:
        return value >> 1;
    case 4:
        return value - 77;
    default:
        return ~value;
    }
}

APART static uint32_t checksum(uint32_t sum, uint32_t word) {
    for (int bit = 0; bit < 16; bit++, word >>= 1)
        sum = (sum ^ word) & 1 ? sum >> 1 ^ 0xedb88320 : sum >> 1;
    return sum;
}

void start(void);

void start(void) {
    struct node *root = NULL;
    for (size_t i = 0; i < COUNT; i++) {
        nodes[i].key = keys[i] = next_random();
        root = insert(root, &nodes[i]);
        result = checksum(interpret(keys[i], result), keys[i]);
    }
    sort(keys, COUNT);
    __asm__ volatile("syscall" : : "a"(60), "D"(0)); // exit
}
