// Optimal-control smoothing of one variable, in linear time and memory.
#pragma once

#include "phasecast/core.hpp"

namespace phasecast {

/// The smoothed path and its time derivative at the sample times.
struct Smoothed {
    Vector x;
    Vector u;
};

/// Solves x'' = mu (x - measured), x(0) = measured(0), x'(T) = terminal_derivative to fourth order
/// (McGowan et al., eq. 4). Between samples the measurement is a not-a-knot cubic spline.
Smoothed smooth(VectorView times, VectorView measured, double mu, double terminal_derivative);

/// Minimises the integral of mu (x - measured)^2 + (d^order x / dt^order)^2 with natural boundary
/// conditions. The first term is summed over the samples, each weighted by the mean interval.
Smoothed smooth_natural(VectorView times, VectorView measured, double mu, int order);

/// What generalised cross-validation needs, for each candidate mu.
struct Residuals {
    Vector sum_of_squares;
    /// The trace of (identity - smoother).
    Vector freedom;
};

Residuals smoothing_residuals(VectorView times, VectorView measured, VectorView mus, int order);

}  // namespace phasecast
