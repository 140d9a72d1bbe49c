// Learned dynamics, and the extended Kalman filters that fit them.
//
// Time counts samples, the data are standardised, and NaN marks a missing measurement.
#pragma once

#include <optional>
#include <vector>

#include "phasecast/basis.hpp"
#include "phasecast/field.hpp"

namespace phasecast {

/// Where a model's weights lie in their one vector: those of each output in turn, one for each of its terms.
class WeightLayout {
public:
    struct Place {
        Index output, term;
    };

    void add_outputs(Index count, Index terms);

    Index outputs() const { return std::ssize(starts_) - 1; }
    Index size() const { return starts_.back(); }
    /// The weight of an output's first term. One output past the last gives `size`.
    Index first(Index output) const { return starts_.at(output); }
    Place locate(Index weight) const;

private:
    std::vector<Index> starts_ = {0};
};

/// dx/dt = weighted sums of a basis. The first coordinates are measured.
struct FlowModel {
    static constexpr int max_dimension = 24;

    Basis basis;
    /// Runge–Kutta steps in each sample.
    int substeps = 1;
    /// States are kept within these.
    Vector low, high;
    Index measured = 0;
    /// Sensor i reads x[i] plus a weighted sum of these terms, if there are any.
    Basis sensor_basis = {};

    Index dimension() const { return basis.dimension(); }
    /// The outputs are the velocity of each coordinate, and then each sensor.
    WeightLayout layout() const;
    Index weight_count() const { return layout().size(); }
};

/// One variable's next value = a weighted sum of a basis at projection * window. The window holds the values
/// just before, oldest first, with the variables of each sample in order.
struct MapOutput {
    Matrix projection;
    Basis basis;
};

struct MapModel {
    std::vector<MapOutput> outputs;
    /// Values are kept within these.
    Vector low, high;

    Index variables() const { return std::ssize(outputs); }
    Index window() const { return outputs.front().projection.cols(); }
    WeightLayout layout() const;
    Index weight_count() const { return layout().size(); }
};

/// Each variable's next value = its row of coefficients * window + its intercept. The window is as for a map.
struct AutoregressiveModel {
    Matrix coefficients;
    /// Values are kept within these.
    Vector low, high;

    Index variables() const { return coefficients.rows(); }
    Index window() const { return coefficients.cols(); }
    /// The weights are the intercepts.
    WeightLayout layout() const;
    Index weight_count() const { return layout().size(); }
};

/// What a filter is given.
struct FilterTask {
    Vector weights;
    Matrix measurements;
    /// The time of each row. Only a flow uses them.
    Vector times;
    /// A flow's state at the first row, or else the window before it, and the variance of each entry.
    Vector start, start_variance;
    /// Of the process noise that each sample adds, and of each measurement's noise.
    Vector process_variance, noise_variance;
    /// This many first rows only find the state, and count for nothing.
    Index burn_in = 0;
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
FilterResult filter(const AutoregressiveModel& model, const FilterTask& task,
                    const std::optional<Sensitivity>& sensitivity = {}, const Execution& execution = {});

/// Paths that each have their own weights and start. `process_noise` is empty, or has a row for each path and
/// step, which is added to the state. The result has the sensors' readings, in the same order.
Matrix roll_out(const FlowModel& model, MatrixView weights, MatrixView starts, Index steps,
                MatrixView process_noise, const Execution& execution = {});
Matrix roll_out(const MapModel& model, MatrixView weights, MatrixView starts, Index steps,
                MatrixView process_noise, const Execution& execution = {});
Matrix roll_out(const AutoregressiveModel& model, MatrixView weights, MatrixView starts, Index steps,
                MatrixView process_noise, const Execution& execution = {});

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
