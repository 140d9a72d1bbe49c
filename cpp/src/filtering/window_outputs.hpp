// The ways to predict one variable's next value from the window of values before it.
#pragma once

#include <algorithm>

#include "basis/basis_kernel.hpp"
#include "phasecast/filtering.hpp"

namespace phasecast::PHASECAST_LEVEL {

class MapOutputKernel {
public:
    MapOutputKernel(const MapModel& model, Index variable, const double* weights)
        : basis_(model.outputs[variable].basis),
          components_(model.outputs[variable].projection.rows()),
          width_(padded(model.window())),
          projection_(components_ * width_),
          weights_(basis_.width()),
          projected_(components_),
          slopes_(components_) {
        const double* rows = model.outputs[variable].projection.data();
        for (Index j = 0; j < components_; ++j)
            std::copy_n(rows + j * model.window(), model.window(), &projection_[j * width_]);
        basis_.arrange(weights, weights_.data());
    }

    double predict(const double* window) {
        for (Index j = 0; j < components_; ++j) projected_[j] = dot(&projection_[j * width_], window, width_);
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
    Index components_, width_;
    Array projection_, weights_, projected_, slopes_;
};

class AutoregressiveKernel {
public:
    AutoregressiveKernel(const AutoregressiveModel& model, Index variable, const double* weights)
        : coefficients_(padded(model.window())), intercept_(*weights) {
        std::copy_n(model.coefficients.data() + variable * model.window(), model.window(),
                    coefficients_.begin());
    }

    double predict(const double* window) const {
        return intercept_ + dot(coefficients_.data(), window, std::ssize(coefficients_));
    }
    void differentiate(double* gradient) const { std::ranges::copy(coefficients_, gradient); }
    void add_weight_gradient(double* sums) const { *sums += 1; }

private:
    Array coefficients_;
    double intercept_;
};

}  // namespace phasecast::PHASECAST_LEVEL
