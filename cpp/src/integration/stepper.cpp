#include "integration/stepper.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace phasecast {
namespace {

using Weights = std::array<double, 7>;

constexpr std::array<Weights, 7> tableau{{
    {},
    {1.0 / 5},
    {3.0 / 40, 9.0 / 40},
    {44.0 / 45, -56.0 / 15, 32.0 / 9},
    {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
    {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
    {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84},
}};
constexpr Weights error_weights{71.0 / 57600,      0,          -71.0 / 16695, 71.0 / 1920,
                                -17253.0 / 339200, 22.0 / 525, -1.0 / 40};
// The quartic term that lifts Hermite interpolation within a step to fourth order.
constexpr Weights dense_weights{-12715105075.0 / 11282082432,  0,
                                87487479700.0 / 32700410799,   -10690763975.0 / 1880347072,
                                701980252875.0 / 199316789632, -1453857185.0 / 822651844,
                                69997945.0 / 29380423};

// A path this many tolerances from the centre, or with steps this small a share of the time gone, has blown
// up.
constexpr double farthest = 1e30;
constexpr double smallest_step = 1e-14;

// Calls use(i, sum) with the weighted sum of the first `Count` slopes for each of `count` values from
// `first`.
template <int Count, class Slopes, class Use>
void combine(const Weights& weights, const Slopes& slopes, Index first, Index count, Use use) {
    [&]<int... Stage>(std::integer_sequence<int, Stage...>) {
        const std::array values{slopes[Stage].data()...};
#pragma omp simd
        for (Index i = first; i < first + count; ++i) use(i, ((weights[Stage] * values[Stage][i]) + ...));
    }(std::make_integer_sequence<int, Count>());
}

}  // namespace

Stepper::Stepper(const Field& field, Vector absolute, double relative)
    : field_(field), cursor_(field.cursor()), absolute_(std::move(absolute)), relative_(relative) {}

void Stepper::begin(const MatrixView& starts, const VectorView& times) {
    running_ = starts.rows();
    state_ = starts;
    trial_.resizeLike(state_);
    for (Lanes& slope : slopes_) slope.resizeLike(state_);
    trajectory_.resize(running_);
    std::iota(trajectory_.begin(), trajectory_.end(), 0);
    next_output_.assign(running_, 1);
    time_.setConstant(running_, times[0]);
    cursor_->evaluate({state_.data(), slopes_[0].data(), running_, running_, nullptr});
    // The first step is a bold guess; the controller corrects it.
    step_.setZero(running_);
    for (Index k = 0; k < state_.cols(); ++k) step_ = step_.max(slopes_[0].col(k).abs() / absolute_[k]);
    step_ = (5e4 / step_).min(times[times.size() - 1] - times[0]);
}

template <int Stage>
void Stepper::evaluate_stage() {
    const double* state = state_.data();
    double* trial = trial_.data();
    if (state_.rows() == 1) {
        // One trajectory has its coordinates side by side.
        combine<Stage>(tableau[Stage], slopes_, 0, state_.cols(),
                       [=, h = step_[0]](Index i, double slope) { trial[i] = state[i] + h * slope; });
    } else {
        for (Index first = 0; first < state_.size(); first += state_.rows()) {
            combine<Stage>(
                tableau[Stage], slopes_, first, running_,
                [=, h = step_.data()](Index i, double slope) { trial[i] = state[i] + h[i - first] * slope; });
        }
    }
    cursor_->evaluate({trial_.data(), slopes_[Stage].data(), running_, state_.rows(), trajectory_.data()});
    if constexpr (Stage < 6) evaluate_stage<Stage + 1>();
}

void Stepper::estimate_errors() {
    squared_error_.setZero(state_.rows());
    const double *state = state_.data(), *h = step_.data(), relative = relative_,
                 share = 1 / static_cast<double>(state_.cols());
    double* sums = squared_error_.data();
    for (Index k = 0; k < state_.cols(); ++k) {
        const Index first = k * state_.rows();
        const double absolute = absolute_[k], centre = field_.centre()[k];
        combine<7>(error_weights, slopes_, first, running_, [=](Index i, double slope) {
            const double error = h[i - first] * slope / (absolute + relative * std::abs(state[i] - centre));
            sums[i - first] += share * error * error;
        });
    }
}

// Writes the outputs that an accepted step has passed.
void Stepper::record(Index lane, const VectorView& times, Eigen::Ref<Matrix>& paths) {
    const double h = step_[lane], start = time_[lane];
    const bool is_last = h >= times[times.size() - 1] - start;
    for (Index& j = next_output_[lane]; j < times.size() && (is_last || times[j] <= start + h); ++j) {
        const double s = (times[j] - start) / h;
        auto output = paths.row(trajectory_[lane] * times.size() + j);
        if (s == 1) {
            for (Index k = 0; k < state_.cols(); ++k) output[k] = trial_(lane, k);
            continue;
        }
        for (Index k = 0; k < state_.cols(); ++k) {
            const double change = trial_(lane, k) - state_(lane, k);
            const double square = h * slopes_[0](lane, k) - change,
                         cubic = change - h * slopes_[6](lane, k) - square;
            double quartic = 0;
            for (int stage = 0; stage < 7; ++stage)
                quartic += h * dense_weights[stage] * slopes_[stage](lane, k);
            output[k] = state_(lane, k) + s * (change + (1 - s) * (square + s * (cubic + (1 - s) * quartic)));
        }
    }
}

void Stepper::retire(Index lane) {
    const Index last = --running_;
    if (lane == last) return;
    state_.row(lane) = state_.row(last);
    slopes_[0].row(lane) = slopes_[0].row(last);
    time_[lane] = time_[last], step_[lane] = step_[last];
    trajectory_[lane] = trajectory_[last], next_output_[lane] = next_output_[last];
}

void Stepper::follow(const MatrixView& starts, const VectorView& times, Eigen::Ref<Matrix> paths,
                     const Execution& execution) {
    const Index outputs = times.size();
    for (Index i = 0; i < starts.rows(); ++i) paths.row(i * outputs) = starts.row(i);
    if (outputs == 1) return;
    const double end = times[outputs - 1], span = end - times[0];
    begin(starts, times);
    for (int rounds = 1; running_ > 0; ++rounds) {
        if (rounds % 64 == 0) execution.report((time_[0] - times[0]) / span);
        evaluate_stage<1>();
        estimate_errors();
        // From the end, so that a retired lane is replaced by one already dealt with.
        for (Index lane = running_ - 1; lane >= 0; --lane) {
            const double error = squared_error_[lane];
            bool lost = false;
            if (error <= 1) {
                record(lane, times, paths);
                if (next_output_[lane] == outputs) {
                    retire(lane);
                    continue;
                }
                time_[lane] += step_[lane];
                for (Index k = 0; k < state_.cols(); ++k) {
                    state_(lane, k) = trial_(lane, k), slopes_[0](lane, k) = slopes_[6](lane, k);
                    lost |= std::abs(state_(lane, k) - field_.centre()[k]) > farthest * absolute_[k];
                }
            }
            const double factor =
                std::isnan(error) ? 0.2 : std::clamp(0.85 / std::sqrt(std::sqrt(std::sqrt(error))), 0.2, 5.0);
            const double wanted = step_[lane] * factor;
            step_[lane] = std::min(wanted, end - time_[lane]);
            if (lost || !(wanted > smallest_step * (time_[lane] - times[0]))) {
                const Index written = next_output_[lane];
                paths.middleRows(trajectory_[lane] * outputs + written, outputs - written)
                    .setConstant(std::numeric_limits<double>::quiet_NaN());
                retire(lane);
            }
        }
    }
}

}  // namespace phasecast
