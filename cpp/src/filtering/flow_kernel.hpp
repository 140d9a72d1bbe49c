// A flow with given weights: its velocity, its steps and its sensors. D is its dimension, or zero for any.
//
// Known inputs ride along as the last coordinates of the state, so that they need no loops of their own.
#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <optional>

#include "basis/basis_kernel.hpp"
#include "phasecast/filtering.hpp"

namespace phasecast::PHASECAST_LEVEL {

template <int D>
class FlowKernel {
public:
    static constexpr int capacity = D > 0 ? D : FlowModel::max_dimension;
    using State = std::array<double, capacity>;
    using Square = std::array<State, capacity>;

    FlowKernel(const FlowModel& model, const double* weights)
        : model_(model),
          basis_(model.basis),
          width_(basis_.width()),
          coefficients_(dimension() * width_),
          mean_values_(width_) {
        const WeightLayout layout = model.layout();
        low_.fill(-std::numeric_limits<double>::infinity());
        high_.fill(std::numeric_limits<double>::infinity());
        for (Index i = 0; i < model.order(); ++i) {
            basis_.arrange(weights + layout.first(i), &coefficients_[i * width_]);
            low_[i] = model.low[i], high_[i] = model.high[i];
        }
        if (model.sensor_basis.size() == 0) return;
        const Index sensor_width = sensor_basis_.emplace(model.sensor_basis).width();
        sensor_weights_.resize(model.measured * sensor_width);
        for (Index i = 0; i < model.measured; ++i)
            sensor_basis_->arrange(weights + layout.first(model.order() + i),
                                   &sensor_weights_[i * sensor_width]);
    }

    Index dimension() const { return D > 0 ? D : model_.dimension(); }
    const BasisKernel<D>& basis() const { return basis_; }
    /// Nothing, if the sensors read the coordinates themselves.
    const std::optional<BasisKernel<D>>& sensor_basis() const { return sensor_basis_; }
    /// The basis's values, averaged over the last step that was asked for its Jacobian.
    const double* mean_values() const { return mean_values_.data(); }

    void set_inputs(State& x, const double* inputs) const {
        std::copy_n(inputs, model_.inputs, x.begin() + model_.order());
    }

    /// Sets the inputs moving from their values in x, so as to reach these after an interval.
    void aim_inputs(const State& x, const double* inputs, double interval) {
        for (Index k = model_.order(); k < dimension(); ++k) input_rates_[k] = (*inputs++ - x[k]) / interval;
    }

    State velocity(const State& x) {
        basis_.evaluate(x.data());
        State result;
        for (Index i = 0; i < dimension(); ++i)
            result[i] = input_rates_[i] + dot(&coefficients_[i * width_], basis_.values(), width_);
        return result;
    }

    /// One classical Runge–Kutta step. The Jacobian is the velocity's, in the middle of the step.
    void step(State& x, double h, Square* jacobian = nullptr) {
        constexpr std::array reach{0.0, 0.5, 0.5, 1.0}, weight{1.0 / 6, 1.0 / 3, 1.0 / 3, 1.0 / 6};
        State slope{}, sum{}, point{};
        if (jacobian) std::ranges::fill(mean_values_, 0);
        for (int stage = 0; stage < 4; ++stage) {
            for (Index k = 0; k < dimension(); ++k) point[k] = x[k] + reach[stage] * h * slope[k];
            keep_in_bounds(point);
            slope = velocity(point);
            for (Index k = 0; k < dimension(); ++k) sum[k] += weight[stage] * slope[k];
            if (jacobian) add_scaled(mean_values_.data(), weight[stage], basis_.values(), width_);
            if (jacobian && stage == 2) differentiate(*jacobian);
        }
        for (Index k = 0; k < dimension(); ++k) x[k] += h * sum[k];
        keep_in_bounds(x);
    }

    void keep_in_bounds(State& x) const {
        for (Index k = 0; k < dimension(); ++k) x[k] = std::min(std::max(low_[k], x[k]), high_[k]);
    }

    /// What the sensors read at x, and the gradient of each reading.
    void read(const State& x, double* readings, Square* gradients = nullptr) {
        for (Index i = 0; i < model_.measured; ++i) {
            readings[i] = x[i];
            for (Index k = 0; gradients && k < dimension(); ++k) (*gradients)[i][k] = i == k;
        }
        if (!sensor_basis_) return;
        sensor_basis_->evaluate(x.data());
        if (gradients) sensor_basis_->differentiate();
        const Index width = sensor_basis_->width();
        for (Index i = 0; i < model_.measured; ++i) {
            const double* weights = &sensor_weights_[i * width];
            readings[i] += dot(weights, sensor_basis_->values(), width);
            for (Index k = 0; gradients && k < dimension(); ++k)
                (*gradients)[i][k] += sensor_basis_->slope(k, weights);
        }
    }

private:
    // At the point of the last call to `velocity`.
    void differentiate(Square& jacobian) {
        basis_.differentiate();
        for (Index i = 0; i < dimension(); ++i) {
            for (Index k = 0; k < dimension(); ++k)
                jacobian[i][k] = basis_.slope(k, &coefficients_[i * width_]);
        }
    }

    const FlowModel& model_;
    BasisKernel<D> basis_;
    std::optional<BasisKernel<D>> sensor_basis_;
    Index width_;
    State low_, high_, input_rates_{};
    Array coefficients_, mean_values_, sensor_weights_;
};

}  // namespace phasecast::PHASECAST_LEVEL
