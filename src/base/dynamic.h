/// Libraries that are loaded when they are first needed, because linking them would slow every
/// start. They stay loaded, since what they bring with them cannot be unloaded safely.
#pragma once

#include "base/headroom.h"

#include <dlfcn.h>

/// NULL if the library is not installed.
static inline void *dynamic_open(const char *file) {
    return dlopen(file, RTLD_NOW | RTLD_LOCAL);
}

/// After a failure: whether the library is to blame, and not a want of room to load it in.
static inline bool dynamic_had_room(void) {
    return has_headroom(64);
}

/// Sets the function pointer at `function`. ISO C has no cast from dlsym's result to one.
static inline bool dynamic_function(void *library, const char *name, void *function) {
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}
