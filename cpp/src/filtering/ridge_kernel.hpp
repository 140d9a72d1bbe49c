// A state-space model with given weights. D is its order, or zero for any.
#pragma once

#include <algorithm>
#include <array>

#include "common/lanes.hpp"
#include "phasecast/filtering.hpp"

namespace phasecast::PHASECAST_LEVEL {

/// Its outputs are the change of each entry of the state, and then each reading.
template <int D>
class RidgeKernel {
public:
    static constexpr int capacity = D > 0 ? D : StateSpaceModel::max_order;
    using State = std::array<double, capacity>;

    RidgeKernel(const StateSpaceModel& model, const double* weights)
        : model_(model),
          linear_(model.linear_terms()),
          width_(padded(model.ridges())),
          outputs_(model.order + model.measured),
          linear_weights_(outputs_ * linear_),
          ridge_weights_(outputs_ * width_),
          directions_(linear_ * width_),
          is_hinge_(width_),
          terms_(linear_ + width_, 1.0),
          bends_(width_) {
        const WeightLayout layout = model.layout();
        for (Index output = 0; output < outputs_; ++output) {
            const double* own = weights + layout.first(output);
            std::copy_n(own, linear_, &linear_weights_[output * linear_]);
            std::copy_n(own + linear_, model.ridges(), ridge_weights_.data() + output * width_);
        }
        for (Index ridge = 0; ridge < model.ridges(); ++ridge) {
            is_hinge_[ridge] = ridge >= model.sigmoids;
            for (Index term = 0; term < linear_; ++term)
                directions_[term * width_ + ridge] = weights[layout.first(outputs_ + ridge) + term];
        }
    }

    Index order() const { return D > 0 ? D : model_.order; }
    /// At the last point evaluated: the state, the inputs, one, and the ridge functions; and their slopes.
    const double* terms() const { return terms_.data(); }
    const double* bends() const { return bends_.data(); }
    double weight_of_ridge(Index output, Index ridge) const {
        return ridge_weights_[output * width_ + ridge];
    }

    void evaluate(const State& x, const double* inputs) {
        for (Index k = 0; k < order(); ++k) terms_[k] = x[k];
        for (Index k = 0; k < model_.inputs; ++k) terms_[order() + k] = inputs[k];
        for (Index j = 0; j < width_; j += lanes) {
            // The state comes last, as all else is known before it is.
            Batch s = load(&directions_[(linear_ - 1) * width_ + j]);
            for (Index k = linear_ - 2; k >= 0; --k)
                s = xsimd::fma(Batch(terms_[k]), load(&directions_[k * width_ + j]), s);
            const Batch root = xsimd::sqrt(xsimd::fma(s, s, Batch(1.0))), damping = 1.0 / root;
            const auto hinge = load(&is_hinge_[j]) > 0.0;
            xsimd::select(hinge, root - 1.0, s * damping).store_unaligned(&terms_[linear_ + j]);
            xsimd::select(hinge, s * damping, damping * damping * damping).store_unaligned(&bends_[j]);
        }
    }

    /// At the last point evaluated, as are the next two.
    double value(Index output) const {
        const double* weights = &linear_weights_[output * linear_];
        double sum = 0;
        for (Index k = order(); k < linear_; ++k) sum += weights[k] * terms_[k];
        for (Index k = 0; k < order(); ++k) sum += weights[k] * terms_[k];
        return width_ > 0 ? sum + dot(&ridge_weights_[output * width_], &terms_[linear_], width_) : sum;
    }

    void gradient(Index output, State& result) const {
        for (Index k = 0; k < order(); ++k) result[k] = linear_weights_[output * linear_ + k];
        for (Index j = 0; j < width_; j += lanes) {
            const Batch factors = load(&ridge_weights_[output * width_ + j]) * load(&bends_[j]);
            for (Index k = 0; k < order(); ++k)
                result[k] += xsimd::reduce_add(factors * load(&directions_[k * width_ + j]));
        }
    }

    void step(State& x) const {
        for (Index k = 0; k < order(); ++k) x[k] += value(k);
        keep_in_bounds(x);
    }

    void keep_in_bounds(State& x) const {
        for (Index k = 0; k < order(); ++k) x[k] = std::min(std::max(-bound, x[k]), bound);
    }

private:
    /// The model may be right far from the data, so this only keeps it finite.
    static constexpr double bound = 1e4;

    const StateSpaceModel& model_;
    Index linear_, width_, outputs_;
    Array linear_weights_, ridge_weights_, directions_, is_hinge_, terms_, bends_;
};

}  // namespace phasecast::PHASECAST_LEVEL
