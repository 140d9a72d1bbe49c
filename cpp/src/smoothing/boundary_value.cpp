// Equation 4 of McGowan et al. by Lobatto IIIA collocation, the scheme of bvp4c, on the samples' own mesh.
#include <cmath>

#include "common/require.hpp"
#include "phasecast/smoothing.hpp"

namespace phasecast {
namespace {

struct Row {
    double below, diagonal, above, right;
};

template <class RowAt>
Vector solve_tridiagonal(Index size, RowAt row_at) {
    Vector solution(size), ratio(size);
    double last_ratio = 0, last_value = 0;
    for (Index i = 0; i < size; ++i) {
        const Row row = row_at(i);
        const double inverse = 1 / (row.diagonal - row.below * last_ratio);
        ratio[i] = last_ratio = row.above * inverse;
        solution[i] = last_value = (row.right - row.below * last_value) * inverse;
    }
    for (Index i = size - 2; i >= 0; --i) solution[i] -= ratio[i] * solution[i + 1];
    return solution;
}

// Slopes of the not-a-knot cubic spline with intervals h and secant slopes `secant`.
Vector spline_slopes(const Vector& h, const Vector& secant) {
    const Index last = h.size();
    const auto end_value = [&](Index outer, Index inner) {
        const double span = h[outer] + h[inner];
        return ((h[outer] + 2 * span) * h[inner] * secant[outer] + h[outer] * h[outer] * secant[inner]) /
               span;
    };
    return solve_tridiagonal(last + 1, [&](Index i) -> Row {
        if (i == 0) return {0, h[1], h[0] + h[1], end_value(0, 1)};
        if (i == last) return {h[i - 1] + h[i - 2], h[i - 2], 0, end_value(i - 1, i - 2)};
        return {h[i], 2 * (h[i - 1] + h[i]), h[i - 1], 3 * (h[i] * secant[i - 1] + h[i - 1] * secant[i])};
    });
}

}  // namespace

Smoothed smooth(VectorView times, VectorView measured, double mu, double terminal_derivative) {
    require(times.size() == measured.size(), "There must be one time for each sample.");
    require(times.size() >= 4, "Smoothing needs at least 4 samples.");
    require_increasing(times, "The times");
    require(measured.allFinite() && std::isfinite(terminal_derivative), "The samples must be finite.");
    require(mu > 0 && std::isfinite(mu), "mu must be positive and finite.");

    const Index last = times.size() - 1;
    const Vector h = times.tail(last) - times.head(last);
    const Vector secant = (measured.tail(last) - measured.head(last)).cwiseQuotient(h);
    const Vector slope = spline_slopes(h, secant);

    // With e = x - measured, collocation gives the derivative at the two ends of interval i as
    //   secant + pull (e[i+1] - e[i])  -/+  (mass (e[i] + e[i+1]) + bend).
    // Making it continuous leaves one tridiagonal system for e.
    const auto stiffness = (mu / 12) * h.array().square();
    const Vector pull = (1 + stiffness) / h.array();
    const Vector mass = (mu / 4) * h.array() / (1 + stiffness);
    const Vector bend = 0.5 * stiffness / (1 + stiffness) * (slope.tail(last) - slope.head(last)).array();
    const Vector e = solve_tridiagonal(last + 1, [&](Index i) -> Row {
        if (i == 0) return {0, 1, 0, 0};
        Row row{mass[i - 1] - pull[i - 1], mass[i - 1] + pull[i - 1], 0, -secant[i - 1] - bend[i - 1]};
        if (i == last) return {row.below, row.diagonal, 0, row.right + terminal_derivative};
        return {row.below, row.diagonal + mass[i] + pull[i], mass[i] - pull[i],
                row.right + secant[i] - bend[i]};
    });

    Smoothed result{measured + e, Vector(last + 1)};
    result.u.head(last) = secant - bend + pull.cwiseProduct(e.tail(last) - e.head(last)) -
                          mass.cwiseProduct(e.tail(last) + e.head(last));
    result.u[last] = terminal_derivative;
    return result;
}

}  // namespace phasecast
