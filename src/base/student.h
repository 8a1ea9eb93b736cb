/// Student's t distribution. `freedom` is any number above 0; INFINITY gives the normal one.
#pragma once

/// The chance of a value further from 0 than `t`, on either side.
double student_tails(double t, double freedom);

/// The least `t` whose tails hold no more than `chance`.
double student_critical(double chance, double freedom);
