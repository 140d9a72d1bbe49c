// The extended Kalman filter of a model with a state of its own, and its backward pass.
#pragma once

#include <algorithm>
#include <array>

#include "filtering/innovations.hpp"

namespace phasecast::PHASECAST_LEVEL {

/// Calls `work` with the size as its template argument if that is one of these, whose loops then have a fixed
/// length; or else with zero.
template <int Size, int... Others, class Work>
auto with_size_among(Index size, Work work) {
    if (size == Size) return work.template operator()<Size>();
    if constexpr (sizeof...(Others) > 0) {
        return with_size_among<Others...>(size, work);
    } else {
        return work.template operator()<0>();
    }
}

/// `Filter` derives from this, and says how its model moves and is read:
///
/// - `size()` is the length of the state. Entries past those of the task's start are known exactly.
/// - `predict(row)` carries `x_` and `slope_` on from the row before, and calls `propagate` for each step.
/// - `read(row, x, readings, gradients)` is what the sensors would say. The gradients may be null.
/// - `differentiate_reading(sensor, gradient)` puts that of the last reading by the unknowns in `row_`.
/// - `keep_in_bounds(x)`.
///
/// The state has room for `Capacity` entries, and there are at most `Sensors` sensors.
template <class Filter, int Capacity, int Sensors = Capacity>
class StateFilter {
public:
    FilterResult run(const Execution& execution) {
        const Index rows = task_.measurements.rows();
        if (task_.keep_gains) gains_.setZero(rows * sensors_, order_ + 1);
        for (Index row = 0; row < rows; ++row) {
            if (row % 256 == 255) execution.report(static_cast<double>(row) / static_cast<double>(rows));
            if (task_.smooth) footprint_ = {}, footprint_.tangent = identity();
            runs_free_ = task_.free_run_variance.size() > 0 && row >= task_.burn_in;
            if (row > 0) self().predict(row);
            tracks_covariance() ? correct(row) : follow(row);
            if (task_.smooth) leave_footprint();
        }
        FilterResult result = innovations_.finish(slope_.data(), order_);
        result.state.resize(order_);
        result.covariance.resize(order_, order_);
        for (Index i = 0; i < order_; ++i) {
            result.state[i] = x_[i];
            std::copy_n(covariance_[i].begin(), order_, result.covariance.data() + i * order_);
        }
        result.gains = std::move(gains_);
        if (task_.smooth) smooth_backwards(result.signal);
        return result;
    }

protected:
    using State = std::array<double, Capacity>;
    using Square = std::array<State, Capacity>;
    using Readings = std::array<double, Sensors>;
    using Gradients = std::array<State, Sensors>;

    StateFilter(const FilterTask& task, const Sensitivity* sensitivity, Index size)
        : task_(task),
          order_(task.start.size()),
          sensors_(task.measurements.cols()),
          innovations_(sensors_, sensitivity),
          stride_(innovations_.stride()),
          slope_(size * stride_),
          row_(stride_ + lanes) {
        for (Index i = 0; i < order_; ++i) {
            x_[i] = task.start[i];
            covariance_[i][i] = task.start_variance[i];
            process_variance_[i] = task.process_variance[i];
        }
    }

    Square identity() const {
        Square result{};
        for (Index i = 0; i < length(); ++i) result[i][i] = 1;
        return result;
    }

    // diagonal * I + factor * a * b.
    Square product(const Square& a, const Square& b, double factor = 1, double diagonal = 0) const {
        Square result;
        for (Index i = 0; i < length(); ++i) {
            for (Index j = 0; j < length(); ++j) result[i][j] = i == j ? diagonal : 0;
            for (Index k = 0; k < length(); ++k) {
                for (Index j = 0; j < length(); ++j) result[i][j] += factor * a[i][k] * b[k][j];
            }
        }
        return result;
    }

    // The covariance through one step of length h.
    // One triangle is computed and mirrored: it is asymmetry that lets rounding grow into negative variances.
    void propagate(const Square& tangent, double h) {
        if (!tracks_covariance()) return;
        const Square half = product(tangent, covariance_);
        double largest = 0;
        for (Index i = 0; i < length(); ++i) {
            for (Index j = 0; j <= i; ++j) covariance_[i][j] = covariance_[j][i] = inner(half[i], tangent[j]);
            covariance_[i][i] = std::max(covariance_[i][i], 0.0) + h * process_variance_[i];
            largest = std::max(largest, covariance_[i][i]);
        }
        // No state is less known than by the size of the attractor.
        if (largest > hopeless_variance) {
            covariance_ = {};
            for (Index i = 0; i < order_; ++i) covariance_[i][i] = 1;
            std::ranges::fill(slope_, 0);
        }
        if (task_.smooth) footprint_.tangent = product(tangent, footprint_.tangent);
    }

    bool runs_free() const { return runs_free_; }

    const FilterTask& task_;
    const Index order_, sensors_;
    Innovations innovations_;
    const Index stride_;
    State x_{};
    /// The derivatives by the unknowns: of each entry of the state, and of one reading.
    Array slope_, row_;

private:
    /// A costate with this squared size has crossed a place where the filter lost track.
    static constexpr double runaway_costate = 1e40;

    // What the backward pass needs of one row.
    struct Footprint {
        State x;
        Readings pull;
        Square tangent, covariance;
        Gradients gradients, gains;
    };

    bool tracks_covariance() const { return !runs_free_ && task_.gains.size() == 0; }
    Filter& self() { return static_cast<Filter&>(*this); }
    Index length() const { return static_cast<const Filter&>(*this).size(); }

    double inner(const State& a, const State& b) const {
        double sum = 0;
        for (Index k = 0; k < length(); ++k) sum += a[k] * b[k];
        return sum;
    }

    // The measurements are taken in one at a time, with the sensors linearised about the prediction.
    void correct(Index row) {
        Readings readings;
        Gradients gradients;
        State moved{};
        self().read(row, x_, readings.data(), &gradients);
        for (Index i = 0; i < sensors_; ++i) {
            const double error = task_.measurements(row, i) - readings[i] - inner(gradients[i], moved);
            if (std::isnan(error)) continue;
            State column{};
            const auto variance_of_error = [&] {
                for (Index k = 0; k < length(); ++k) column[k] = inner(covariance_[k], gradients[i]);
                return std::max(inner(column, gradients[i]), 0.0) + task_.noise_variance[i];
            };
            const double expected = variance_of_error();
            double variance = innovations_.score(i, error, expected, row >= task_.burn_in);
            if (innovations_.has_lost_track(i, error, expected)) {
                for (Index k = 0; k < order_; ++k) covariance_[k][k] += std::min(error * error, 1.0);
                variance = variance_of_error();
            }
            State gain{};
            for (Index k = 0; k < length(); ++k) {
                gain[k] = column[k] / variance;
                moved[k] += gain[k] * error;
                for (Index j = 0; j <= k; ++j) covariance_[j][k] = covariance_[k][j] -= gain[k] * column[j];
            }
            if (gains_.size() > 0) {
                std::copy_n(gain.begin(), order_, &gains_(row * sensors_ + i, 0));
                gains_(row * sensors_ + i, order_) = expected;
            }
            if (stride_ > 0) correct_slope(i, gradients[i], gain);
            if (stride_ > 0 && row >= task_.burn_in) innovations_.add_row(i, row_.data(), error, variance);
            if (task_.smooth)
                footprint_.gradients[i] = gradients[i], footprint_.gains[i] = gain,
                footprint_.pull[i] = error / variance;
        }
        for (Index k = 0; k < length(); ++k) x_[k] += moved[k];
        self().keep_in_bounds(x_);
    }

    // The same with the gains that were given, or in a free run with none.
    void follow(Index row) {
        Readings readings;
        Gradients gradients;
        State moved{};
        const bool needs_gradients = stride_ > 0 || (sensors_ > 1 && !runs_free_);
        self().read(row, x_, readings.data(), needs_gradients ? &gradients : nullptr);
        for (Index i = 0; i < sensors_; ++i) {
            double error = task_.measurements(row, i) - readings[i],
                   expected = runs_free_ ? task_.free_run_variance[i] : 0;
            if (std::isnan(error)) continue;
            if (runs_free_ && stride_ > 0) self().differentiate_reading(i, gradients[i]);
            if (!runs_free_) {
                if (i > 0) error -= inner(gradients[i], moved);
                State gain{};
                const double* given = task_.gains.data() + (row * sensors_ + i) * (order_ + 1);
                std::copy_n(given, order_, gain.begin());
                expected = given[order_];
                for (Index k = 0; k < length(); ++k) moved[k] += gain[k] * error;
                if (stride_ > 0) correct_slope(i, gradients[i], gain);
            }
            const double variance = innovations_.score(i, error, expected, row >= task_.burn_in);
            if (stride_ > 0 && row >= task_.burn_in) innovations_.add_row(i, row_.data(), error, variance);
        }
        if (runs_free_) return;
        for (Index k = 0; k < length(); ++k) x_[k] += moved[k];
        self().keep_in_bounds(x_);
    }

    void correct_slope(Index sensor, const State& gradient, const State& gain) {
        self().differentiate_reading(sensor, gradient);
        for (Index k = 0; k < order_; ++k) add_scaled(&slope_[k * stride_], -gain[k], row_.data(), stride_);
    }

    // A footprint has room for the largest sizes, so only the parts in use are visited.
    template <class Visit>
    void for_each_vector(Visit visit) {
        visit(footprint_.x.data(), length()), visit(footprint_.pull.data(), sensors_);
        for (Index i = 0; i < length(); ++i)
            visit(footprint_.tangent[i].data(), length()), visit(footprint_.covariance[i].data(), length());
        for (Index i = 0; i < sensors_; ++i)
            visit(footprint_.gradients[i].data(), length()), visit(footprint_.gains[i].data(), length());
    }

    void leave_footprint() {
        footprint_.x = x_, footprint_.covariance = covariance_;
        for_each_vector(
            [&](const double* vector, Index count) { trail_.insert(trail_.end(), vector, vector + count); });
    }

    // The Bryson–Frazier smoother, which inverts nothing.
    void smooth_backwards(Matrix& signal) {
        signal.resize(task_.measurements.rows(), sensors_);
        State costate{};
        for (Index row = signal.rows() - 1; row >= 0; --row) {
            const double* next = trail_.data() + row * std::ssize(trail_) / signal.rows();
            for_each_vector(
                [&](double* vector, Index count) { std::copy_n(next, count, vector), next += count; });
            const Footprint& at = footprint_;
            State x = at.x, earlier{};
            for (Index k = 0; k < length(); ++k) x[k] += inner(at.covariance[k], costate);
            self().keep_in_bounds(x);
            self().read(row, x, signal.data() + row * sensors_, nullptr);
            for (Index i = sensors_ - 1; i >= 0; --i) {
                const double pull = at.pull[i] - inner(at.gains[i], costate);
                for (Index k = 0; k < length(); ++k) costate[k] += pull * at.gradients[i][k];
            }
            for (Index i = 0; i < length(); ++i) {
                for (Index k = 0; k < length(); ++k) earlier[k] += at.tangent[i][k] * costate[i];
            }
            costate = inner(earlier, earlier) < runaway_costate ? earlier : State{};
        }
    }

    bool runs_free_ = false;
    Matrix gains_;
    State process_variance_{};
    Square covariance_{};
    Footprint footprint_{};
    std::vector<double> trail_;
};

}  // namespace phasecast::PHASECAST_LEVEL
