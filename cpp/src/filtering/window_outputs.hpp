// The ways to predict one variable's next value from the window of values before it.
#pragma once

#include <algorithm>

#include "basis/basis_kernel.hpp"
#include "phasecast/filtering.hpp"

namespace phasecast::PHASECAST_LEVEL {

/// The inputs that bear on one sample: those of the window's samples, and its own.
template <class Model>
Index input_window(const Model& model) {
    return (model.window() / model.variables() + 1) * model.inputs;
}

/// The rows of a matrix, each padded to whole registers.
inline Array padded_rows(const double* rows, Index count, Index size) {
    Array result(count * padded(size));
    for (Index j = 0; j < count; ++j) std::copy_n(rows + j * size, size, result.data() + j * padded(size));
    return result;
}

class MapOutputKernel {
public:
    MapOutputKernel(const MapModel& model, Index variable, const double* weights)
        : basis_(model.outputs[variable].basis),
          components_(model.outputs[variable].projection.rows()),
          width_(padded(model.window())),
          input_width_(padded(input_window(model))),
          projection_(padded_rows(model.outputs[variable].projection.data(), components_, model.window())),
          input_projection_(
              padded_rows(model.outputs[variable].input_projection.data(), components_, input_window(model))),
          weights_(basis_.width()),
          projected_(components_),
          slopes_(components_) {
        basis_.arrange(weights, weights_.data());
    }

    double predict(const double* window, const double* inputs) {
        for (Index j = 0; j < components_; ++j) projected_[j] = dot(&projection_[j * width_], window, width_);
        for (Index j = 0; input_width_ > 0 && j < components_; ++j)
            projected_[j] += dot(&input_projection_[j * input_width_], inputs, input_width_);
        basis_.evaluate(projected_.data());
        return dot(weights_.data(), basis_.values(), basis_.width());
    }

    /// The gradient of the last prediction with respect to the window.
    void differentiate(double* gradient) {
        basis_.differentiate();
        for (Index j = 0; j < components_; ++j) slopes_[j] = basis_.slope(j, weights_.data());
        combine_rows(slopes_.data(), projection_.data(), components_, width_, gradient);
    }

    /// Adds the gradient of the last prediction with respect to this output's weights.
    void add_weight_gradient(double* sums) const { basis_.add_values_to(sums); }

private:
    BasisKernel<0> basis_;
    Index components_, width_, input_width_;
    Array projection_, input_projection_, weights_, projected_, slopes_;
};

class AutoregressiveKernel {
public:
    AutoregressiveKernel(const AutoregressiveModel& model, Index variable, const double* weights)
        : coefficients_(
              padded_rows(model.coefficients.data() + variable * model.window(), 1, model.window())),
          input_coefficients_(padded_rows(model.input_coefficients.data() + variable * input_window(model), 1,
                                          input_window(model))),
          intercept_(*weights) {}

    double predict(const double* window, const double* inputs) const {
        const double own = intercept_ + dot(coefficients_.data(), window, std::ssize(coefficients_));
        if (input_coefficients_.empty()) return own;
        return own + dot(input_coefficients_.data(), inputs, std::ssize(input_coefficients_));
    }
    void differentiate(double* gradient) const { std::ranges::copy(coefficients_, gradient); }
    void add_weight_gradient(double* sums) const { *sums += 1; }

private:
    Array coefficients_, input_coefficients_;
    double intercept_;
};

}  // namespace phasecast::PHASECAST_LEVEL
