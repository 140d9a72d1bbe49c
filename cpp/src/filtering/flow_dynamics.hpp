// A flow with given weights: its velocity, its steps and its sensors. D is its dimension, or zero for any.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "filtering/lanes.hpp"

namespace phasecast::PHASECAST_LEVEL {

template <int D>
class FlowDynamics {
public:
    static constexpr int capacity = D > 0 ? D : FlowModel::max_dimension;
    using State = std::array<double, capacity>;
    using Square = std::array<State, capacity>;

    FlowDynamics(const FlowModel& model, const double* weights)
        : model_(model),
          radial_(model.gaussians),
          monomials_(padded(model.powers.rows())),
          features_(monomials_ + radial_.size()),
          coefficients_(dimension() * features_),
          values_(features_),
          mean_values_(features_),
          gradients_(dimension() * monomials_),
          sensor_weights_(weights + dimension() * model.features()),
          sensor_values_(dimension() * sensor_terms),
          sensor_slopes_(sensor_values_) {
        for (Index i = 0; i < dimension(); ++i) {
            for (Index f = 0; f < model.features(); ++f)
                coefficients_[i * features_ + place_of(f)] = weights[i * model.features() + f];
        }
        for (Index term = 0; term < model.powers.rows(); ++term) {
            // The entry after the last coordinate is a one, which pads the lower degrees.
            Factors& factors = factors_.emplace_back();
            factors.fill(static_cast<std::uint8_t>(dimension()));
            auto next = factors.begin();
            for (Index k = 0; k < dimension(); ++k) next = std::fill_n(next, model.powers(term, k), k);
        }
    }

    Index dimension() const { return D > 0 ? D : model_.dimension(); }
    /// Where a feature lies in `mean_features`.
    Index place_of(Index feature) const {
        return feature < model_.powers.rows() ? feature : monomials_ + feature - model_.powers.rows();
    }
    /// The features averaged over the last step that was asked for its Jacobian.
    const double* mean_features() const { return mean_values_.data(); }
    const double* sensor_values() const { return sensor_values_.data(); }

    State velocity(const State& x) {
        const auto entry = with_one(x);
        double* value = values_.data();
        for (const Factors& f : factors_)
            *value++ = (entry[f[0]] * entry[f[1]]) * (entry[f[2]] * entry[f[3]]);
        radial_.evaluate(x.data(), dimension(), values_.data() + monomials_);
        State result;
        for (Index i = 0; i < dimension(); ++i)
            result[i] = dot(&coefficients_[i * features_], values_.data(), features_);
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
            if (jacobian) add_scaled(mean_values_.data(), weight[stage], values_.data(), features_);
            if (jacobian && stage == 2) differentiate(point, *jacobian);
        }
        for (Index k = 0; k < dimension(); ++k) x[k] += h * sum[k];
        keep_in_bounds(x);
    }

    void keep_in_bounds(State& x) const {
        for (Index k = 0; k < dimension(); ++k)
            x[k] = std::min(std::max(model_.low[k], x[k]), model_.high[k]);
    }

    /// What the sensors read at x, and the gradient of each reading.
    void read(const State& x, double* readings, Square* gradients = nullptr) {
        if (model_.bent_sensors) evaluate_sensor_terms(x);
        for (Index i = 0; i < model_.measured; ++i) {
            const double* weights =
                sensor_weights_ + (model_.bent_sensors ? i * dimension() * sensor_terms : 0);
            readings[i] =
                x[i] +
                (model_.bent_sensors ? dot(weights, sensor_values_.data(), dimension() * sensor_terms) : 0);
            for (Index k = 0; gradients && k < dimension(); ++k) {
                const Index first = k * sensor_terms;
                (*gradients)[i][k] =
                    (i == k) +
                    (model_.bent_sensors ? dot(weights + first, &sensor_slopes_[first], sensor_terms) : 0);
            }
        }
    }

private:
    using Factors = std::array<std::uint8_t, FlowModel::max_degree>;
    static constexpr Index sensor_terms = FlowModel::sensor_terms;

    std::array<double, capacity + 1> with_one(const State& x) const {
        std::array<double, capacity + 1> entry;
        std::copy_n(x.begin(), dimension(), entry.begin());
        entry[dimension()] = 1;
        return entry;
    }

    // At the point of the last call to `velocity`.
    void differentiate(const State& x, Square& jacobian) {
        const auto entry = with_one(x);
        std::ranges::fill(gradients_, 0);
        for (Index term = 0; term < std::ssize(factors_); ++term) {
            const Factors& f = factors_[term];
            for (int a = 0; a < FlowModel::max_degree && f[a] < dimension(); ++a) {
                gradients_[f[a] * monomials_ + term] += entry[f[a ^ 1]] * (entry[f[a ^ 2]] * entry[f[a ^ 3]]);
            }
        }
        for (Index i = 0; i < dimension(); ++i) {
            const double* row = &coefficients_[i * features_];
            for (Index k = 0; k < dimension(); ++k) {
                jacobian[i][k] = dot(row, &gradients_[k * monomials_], monomials_);
                if (radial_.size() > 0)
                    jacobian[i][k] +=
                        radial_.slope(x.data(), k, values_.data() + monomials_, row + monomials_);
            }
        }
    }

    // Sigmoids s / sqrt(1 + softness s^2), wider towards the tails; the last has no softness, and so is
    // linear.
    void evaluate_sensor_terms(const State& x) {
        static constexpr double knots[] = {-3.2, -1.6, -0.7, 0, 0.7, 1.6, 3.2, 0};
        static constexpr double rates[] = {0.4, 0.7, 0.9, 1, 0.9, 0.7, 0.4, 0.5};
        static constexpr double softness[] = {1, 1, 1, 1, 1, 1, 1, 0};
        for (Index k = 0; k < dimension(); ++k) {
            for (Index j = 0; j < sensor_terms; j += lanes) {
                const Batch s = (x[k] - load(knots + j)) * load(rates + j);
                const Batch damping = 1.0 / xsimd::sqrt(1.0 + load(softness + j) * s * s);
                (s * damping).store_unaligned(&sensor_values_[k * sensor_terms + j]);
                (load(rates + j) * damping * damping * damping)
                    .store_unaligned(&sensor_slopes_[k * sensor_terms + j]);
            }
        }
    }

    const FlowModel& model_;
    RadialFunctions radial_;
    Index monomials_, features_;
    std::vector<Factors> factors_;
    Array coefficients_, values_, mean_values_, gradients_;
    const double* sensor_weights_;
    Array sensor_values_, sensor_slopes_;
};

}  // namespace phasecast::PHASECAST_LEVEL
