#include "base/student.h"

#include <math.h>

enum {
    MOST_TERMS = 1000,
    NEARLY_NORMAL = 100000, ///< Degrees of freedom.
    HALVINGS = 32,
    WIDEST_LOG = 40, ///< Critical values are looked for within e to this power of 1.
};

static double log_gamma(double x) {
    int sign = 0;
    return lgamma_r(x, &sign); // lgamma() writes to a global.
}

/// The regularised incomplete beta function by its continued fraction, which converges quickly
/// for an `x` below (a + 1) / (a + b + 2).
static double beta_fraction(double x, double a, double b) {
    double fraction = 1;
    double upper = 1; // The ratios of successive numerators and denominators, as in Lentz's method.
    double lower = 0;
    for (int i = 1; i < MOST_TERMS; i++) {
        double m = floor(i / 2.0);
        double term = x * (i % 2 ? -(a + m) * (a + b + m) : m * (b - m)) / ((a + i - 1) * (a + i));
        upper = 1 + term / upper;
        lower = 1 / (1 + term * lower);
        fraction *= upper * lower;
        if (fabs(upper * lower - 1) < 1e-12)
            break;
    }
    double log_beta = log_gamma(a) + log_gamma(b) - log_gamma(a + b);
    return exp(a * log(x) + b * log1p(-x) - log_beta) / (a * fraction);
}

double student_tails(double t, double freedom) {
    if (freedom > NEARLY_NORMAL)
        return erfc(fabs(t) / M_SQRT2);
    double x = freedom / (freedom + t * t);
    double a = freedom / 2;
    return x < (a + 1) / (a + 2.5) ? beta_fraction(x, a, 0.5) : 1 - beta_fraction(1 - x, 0.5, a);
}

double student_critical(double chance, double freedom) {
    double low = -WIDEST_LOG;
    double high = WIDEST_LOG;
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (low + high) / 2;
        if (student_tails(exp(middle), freedom) > chance)
            low = middle;
        else
            high = middle;
    }
    return exp(high);
}
