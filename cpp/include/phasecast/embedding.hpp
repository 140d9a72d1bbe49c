// Neighbours among the delay vectors x[i], x[i + delay], ... of one variable (Krakovská et al.).
#pragma once

#include <vector>

#include "phasecast/neighbours.hpp"

namespace phasecast {

/// Runs laid end to end. No delay vector spans two, and the Theiler window acts only within one.
struct Series {
    Vector values;
    /// Empty for a single run.
    std::vector<Index> run_lengths = {};
};

/// Row m - 1 has the nearest neighbour of each vector in dimension m, for m up to `max_dimension`. Only
/// vectors with at least `ahead` samples after their last coordinate take part.
Neighbours delay_neighbours(const Series& series, int delay, int max_dimension, int ahead, int theiler,
                            Norm norm = Norm::euclidean, const Execution& execution = {});

/// The percentage of first neighbours in dimension m that are not first in m + 1 (section 2.3), among the
/// vectors that exist in both. One row per dimension and one column per delay; NaN where there are none.
Matrix ffnn_map(const Series& series, const std::vector<int>& delays, const std::vector<int>& dimensions,
                int theiler = 0, const Execution& execution = {});

/// The NRMSE of predicting `lead` samples ahead from the nearest neighbour (section 2.7), laid out likewise.
/// With `displacement` the prediction is the present value plus the neighbour's change.
Matrix prediction_map(const Series& series, const std::vector<int>& delays,
                      const std::vector<int>& dimensions, int lead, bool displacement, int theiler,
                      const Execution& execution = {});

}  // namespace phasecast
