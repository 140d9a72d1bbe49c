// Learned dynamics, and the extended Kalman filters that fit them.
//
// Time counts samples, the data are standardised, and NaN marks a missing measurement. Known inputs have no
// gaps.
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
    /// The last coordinates of both bases are known inputs, which move in a straight line from row to row.
    Index inputs = 0;

    /// Of the bases, and so with the inputs.
    Index dimension() const { return basis.dimension(); }
    Index order() const { return dimension() - inputs; }
    /// The outputs are the velocity of each coordinate of the state, and then each sensor.
    WeightLayout layout() const;
    Index weight_count() const { return layout().size(); }
};

/// One variable's next value = a weighted sum of a basis at projection * window. The window holds the values
/// just before, oldest first, with the variables of each sample in order.
struct MapOutput {
    Matrix projection;
    Basis basis;
    /// Adds to the projection, from the inputs of the window's samples and of the present one, in the same
    /// order.
    Matrix input_projection = {};
};

struct MapModel {
    std::vector<MapOutput> outputs;
    /// Values are kept within these.
    Vector low, high;
    Index inputs = 0;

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
    Index inputs = 0;
    /// On the inputs that a map's `input_projection` takes.
    Matrix input_coefficients = {};

    Index variables() const { return coefficients.rows(); }
    Index window() const { return coefficients.cols(); }
    /// The weights are the intercepts.
    WeightLayout layout() const;
    Index weight_count() const { return layout().size(); }
};

/// A linear model with a few ridge functions r of z = [state; inputs; 1], in discrete time:
/// [next state - state; readings] = M [z; r(V z)].
struct StateSpaceModel {
    static constexpr int max_order = 16;

    Index order = 0, inputs = 0, measured = 0;
    /// So many of the ridge functions are s / sqrt(1 + s^2), and the rest sqrt(1 + s^2) - 1.
    Index sigmoids = 0, hinges = 0;

    Index ridges() const { return sigmoids + hinges; }
    Index linear_terms() const { return order + inputs + 1; }
    /// The outputs are the rows of M, and then those of V.
    WeightLayout layout() const;
    Index weight_count() const { return layout().size(); }
};

/// What a filter is given.
struct FilterTask {
    Vector weights;
    Matrix measurements;
    /// The time of each row. Only a flow uses them.
    Vector times;
    /// The state at the first row, or else the window before it, and the variance of each entry.
    Vector start, start_variance;
    /// Of the process noise that each sample adds, and of each measurement's noise.
    Vector process_variance, noise_variance;
    /// This many first rows only find the state, and count for nothing.
    Index burn_in = 0;
    /// Also estimate the signal at each row, using the later rows too.
    bool smooth = false;
    /// The known inputs at each row. For a window, those of its samples come first.
    Matrix inputs = {};
    /// The rest are not for a model of a window, nor for smoothing. If this is given, the measurements after
    /// the burn-in correct nothing, and the errors of that free run are scored with these variances.
    Vector free_run_variance = {};
    bool keep_gains = false;
    /// Those of an earlier result, to be used again. With one measurement to a row, the derivatives are then
    /// exactly those of the cost.
    Matrix gains = {};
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
    /// For each variable, the sums of 1 / S and of (e / S)^2 over innovations e of variance S; and of the
    /// products of each e / S and the one before.
    Vector precision, scatter, persistence;
    Vector state;
    Matrix covariance;
    Matrix signal;
    /// If they were to be kept, for each measurement: its gain on each entry, and its innovation's
    /// variance.
    Matrix gains;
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
FilterResult filter(const StateSpaceModel& model, const FilterTask& task,
                    const std::optional<Sensitivity>& sensitivity = {}, const Execution& execution = {});

/// Paths that each have their own weights and start. `process_noise` is empty, or has a row for each path and
/// step, which is added to the state. `inputs` has the known inputs of the start's row or window, and then
/// those of each step. The result has the sensors' readings, in the order of the process noise.
Matrix roll_out(const FlowModel& model, MatrixView weights, MatrixView starts, Index steps,
                MatrixView process_noise, const Execution& execution = {}, MatrixView inputs = Matrix());
Matrix roll_out(const MapModel& model, MatrixView weights, MatrixView starts, Index steps,
                MatrixView process_noise, const Execution& execution = {}, MatrixView inputs = Matrix());
Matrix roll_out(const AutoregressiveModel& model, MatrixView weights, MatrixView starts, Index steps,
                MatrixView process_noise, const Execution& execution = {}, MatrixView inputs = Matrix());
Matrix roll_out(const StateSpaceModel& model, MatrixView weights, MatrixView starts, Index steps,
                MatrixView process_noise, const Execution& execution = {}, MatrixView inputs = Matrix());

/// A flow with no inputs, as a vector field like any other.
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
