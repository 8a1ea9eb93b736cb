// A shop whose workers look up an order and print its receipt. It is slower than it should be:
// docs/tutorial.md finds out why.
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>

enum {
    WORKERS = 4,
    REQUESTS = 40000, // For each worker.
    ORDERS = 16384,
    BUCKETS = 4096,
    RECEIPT_LINES = 1500,
};

struct order {
    uint64_t id, price;
    struct order *next;
};

static struct order orders[ORDERS];
static struct order *buckets[BUCKETS];
static pthread_mutex_t orders_lock = PTHREAD_MUTEX_INITIALIZER;

// The low ten bits of an id say which till took the order. This shop has one.
static uint64_t order_id(uint64_t number) {
    return number << 10 | 1;
}

static size_t bucket_of(uint64_t id) {
    return id % BUCKETS;
}

static uint64_t price_of(uint64_t id) {
    pthread_mutex_lock(&orders_lock);
    const struct order *order = buckets[bucket_of(id)];
    while (order->id != id)
        order = order->next;
    uint64_t price = order->price;
    pthread_mutex_unlock(&orders_lock);
    return price;
}

static uint64_t print_receipt(uint64_t price) {
    uint64_t checksum = price;
    for (int line = 0; line < RECEIPT_LINES; line++)
        checksum = (checksum ^ checksum >> 29) * 0x2545f4914f6cdd1d;
    return checksum;
}

struct worker {
    pthread_t thread;
    unsigned number;
    uint64_t checksum;
};

static void *work(void *argument) {
    struct worker *worker = argument;
    char name[16];
    snprintf(name, sizeof name, "worker-%u", worker->number % 100);
    prctl(PR_SET_NAME, name);
    for (uint64_t request = 0; request < REQUESTS; request++) {
        uint64_t id = order_id((request * 7919 + worker->number) % ORDERS);
        worker->checksum += print_receipt(price_of(id));
    }
    return NULL;
}

int main(void) {
    for (uint64_t number = 0; number < ORDERS; number++) {
        struct order **bucket = &buckets[bucket_of(order_id(number))];
        orders[number] = (struct order){order_id(number), 100 + number, *bucket};
        *bucket = &orders[number];
    }

    static struct worker workers[WORKERS];
    for (unsigned i = 0; i < WORKERS; i++) {
        workers[i].number = i;
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0) {
            fputs("shop: cannot start a thread\n", stderr);
            return 1;
        }
    }
    uint64_t checksum = 0;
    for (unsigned i = 0; i < WORKERS; i++) {
        pthread_join(workers[i].thread, NULL);
        checksum += workers[i].checksum;
    }
    printf("%d receipts, checksum %016" PRIx64 "\n", WORKERS * REQUESTS, checksum);
    return 0;
}
