/// A made trace with wake-ups, counters and stacks in several modules. Times are in ms.
///
///     id  thread    CPU  time     ends       woken         cycles  instructions
///     0   main      0    0..4     sleeping                 4000    8000
///     1   worker-1  1    1..11    preempted                10000   2000
///     2   worker-2  1    11..13   sleeping                 2000    4000
///     3   worker-1  0    14..16   sleeping                 1000    1000
///     4   main      0    17..18   sleeping   15, worker-1  1000    3000
///     5   worker-2  1    19..20   sleeping   18, main      2000    1000
///
///     time  thread    cycles  stack
///     2     main      100     main;accept
///     3     worker-1  200     main;handle;parse;parse
///     6     worker-1  300     main;handle;parse;memcpy (libc.so)
///     9     worker-1  150     main;handle;parse;parse
///     12    worker-2  400     main;handle;compress
///     14.5  worker-1  50      main;handle
///     19.5  worker-2  500     main;handle;compress;memcpy (libc.so)
#pragma once

#include "model/trace.h"

/// The trace is the caller's.
struct weft_trace *server_example(void);
