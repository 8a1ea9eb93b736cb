/// cmocka, after the headers that it needs.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

#if defined(__SANITIZE_ADDRESS__)
#define UNDER_ADDRESS_SANITIZER
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define UNDER_ADDRESS_SANITIZER
#endif
#endif

/// Fails with the error's own message if `call` returns one.
#define assert_ok(call)                                                                            \
    do {                                                                                           \
        struct weft_error *unexpected = (call);                                                    \
        if (unexpected)                                                                            \
            fail_msg("%s", unexpected->message);                                                   \
    } while (0)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        const char *whole_text = (text);                                                           \
        if (!whole_text || !strstr(whole_text, part))                                              \
            fail_msg("\"%s\" is not in \"%s\"", part, whole_text ? whole_text : "(null)");         \
    } while (0)

/// Skips the test, saying why.
#define skip_because(reason)                                                                       \
    do {                                                                                           \
        print_message("skipped: %s\n", reason);                                                    \
        skip();                                                                                    \
    } while (0)

/// A test takes cmocka's state, which few of them use.
#define TEST(name) static void name(void **state __attribute__((unused)))
