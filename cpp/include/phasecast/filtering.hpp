// Learned dynamics, and the extended Kalman filters that fit them.
//
// Time counts samples, the data are standardised, and NaN marks a missing measurement.
#pragma once

#include <optional>
#include <vector>

#include "phasecast/field.hpp"

namespace phasecast {

/// Functions exp(-|(x - centre) / widths|^2 / 2), one to a row. An infinite width ignores its coordinate.
struct Gaussians {
    Matrix centres;
    Matrix widths;
};

/// dx/dt = coefficients * (monomials, Gaussians), of which the first coordinates are measured.
struct FlowModel {
    static constexpr int max_dimension = 24;
    static constexpr int max_degree = 4;
    /// Functions of each coordinate that a sensor may add: seven sigmoids, and the coordinate itself.
    static constexpr int sensor_terms = 8;

    /// A row of exponents for each monomial.
    Table<std::int32_t> powers;
    Gaussians gaussians;
    /// Runge–Kutta steps in each sample.
    int substeps = 1;
    /// States are kept within these.
    Vector low, high;
    Index measured = 0;
    /// If so, sensor i reads x[i] plus a weighted sum of the sensor terms of every coordinate.
    bool bent_sensors = false;

    Index dimension() const { return powers.cols(); }
    Index features() const { return powers.rows() + gaussians.centres.rows(); }
    /// The weights are the coefficients, row by row, and then those of each sensor.
    Index weight_count() const {
        return dimension() * (features() + (bent_sensors ? measured * sensor_terms : 0));
    }
};

/// One variable's next value = weights * (z, 1, Gaussians of z), where z = projection * window. The window
/// holds the values just before, oldest first, with the variables of each sample in order.
struct MapOutput {
    Matrix projection;
    Gaussians gaussians;

    Index weight_count() const { return projection.rows() + 1 + gaussians.centres.rows(); }
};

/// The weights are those of each output in turn.
struct MapModel {
    std::vector<MapOutput> outputs;
    /// Values are kept within these.
    Vector low, high;

    Index window() const { return outputs.front().projection.cols(); }
    Index weight_count() const;
};

/// What a filter is given.
struct FilterTask {
    Vector weights;
    Matrix measurements;
    /// The time of each row. Only a flow uses them.
    Vector times;
    /// A flow's state at the first row, or a map's window before it, and the variance of each entry.
    Vector start, start_variance;
    /// Variances: of the model's error in each sample, and of each measurement.
    Vector model_error, noise;
    /// The first rows only settle the state, and count for nothing.
    Index settling = 0;
    /// Also estimate the signal at each row, using the later rows too.
    bool smooth = false;
};

/// The derivatives to carry through a filter, with its gain held fixed.
struct Sensitivity {
    /// The weights that may vary, in increasing order.
    std::vector<Index> free;
    /// Runs of the free weights, by where each begins, that are `matrix` times the unknowns of the fit.
    std::vector<std::pair<Index, Matrix>> mixing = {};
    /// The curvature averages this many successive rows, which differ little. Zero leaves it out.
    int pool = 1;
};

struct FilterResult {
    /// Minus twice the log likelihood, up to a constant, with heavy tails for outliers.
    double cost = 0;
    /// The measurements that it is of, and how many of those were outliers.
    Index scored = 0, outliers = 0;
    /// For each variable, the sums of 1 / S and of (e / S)^2 over innovations e of variance S.
    Vector precision, scatter;
    Vector state;
    Matrix covariance;
    Matrix signal;
    /// d(state) / d(unknowns), and the Gauss–Newton equations: curvature * step = descent.
    Matrix slope, curvature;
    Vector descent;
};

FilterResult filter(const FlowModel& model, const FilterTask& task,
                    const std::optional<Sensitivity>& sensitivity = {}, const Execution& execution = {});
FilterResult filter(const MapModel& model, const FilterTask& task,
                    const std::optional<Sensitivity>& sensitivity = {}, const Execution& execution = {});

/// Paths that each have their own weights and start. `kicks` is empty, or has a row for each path and step,
/// which is added to the state. The result has the sensors' readings, in the same order.
Matrix roll_out(const FlowModel& model, MatrixView weights, MatrixView starts, Index steps, MatrixView kicks,
                const Execution& execution = {});
Matrix roll_out(const MapModel& model, MatrixView weights, MatrixView starts, Index steps, MatrixView kicks,
                const Execution& execution = {});

/// The flow as a vector field like any other.
std::shared_ptr<Field> flow_field(FlowModel model, Vector weights);

/// A Gaussian with inverse covariance A = curvature + diag(precision).
struct Posterior {
    /// A^-1 * descent.
    Vector step;
    Vector variances;
    double log_determinant = 0;
    /// R, with R^T R = A^-1.
    Matrix root;
};

/// Nothing, if A is not positive definite.
std::optional<Posterior> posterior(MatrixView curvature, VectorView precision, VectorView descent,
                                   const Execution& execution = {});

}  // namespace phasecast
