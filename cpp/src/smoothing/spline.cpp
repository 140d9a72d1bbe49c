// Smoothing with natural boundary conditions. The minimiser is the posterior mean of an integrated Wiener
// process, so a Kalman filter and a backward pass give it, and the smoother's trace, without the
// ill-conditioned band matrix of a spline basis.
#include <array>
#include <cmath>
#include <vector>

#include "common/require.hpp"
#include "phasecast/smoothing.hpp"

namespace phasecast {
namespace {

// Several values of mu at once hide the latency of the recursion.
using Candidates = Eigen::Array<double, 4, 1>;

template <class T>
T constant(double value) {
    if constexpr (std::is_same_v<T, double>) {
        return value;
    } else {
        return T::Constant(value);
    }
}

template <int Order, class T>
class WienerSmoother {
public:
    using State = std::array<T, Order>;
    using Covariance = std::array<State, Order>;

    WienerSmoother(const VectorView& times, const VectorView& measured, const T& mu)
        : times_(times), measured_(measured), interval_((times[size() - 1] - times[0]) / (size() - 1.0)) {
        // In units of the mean interval; the two variances are scaled so that the larger is one.
        const T ratio = mu * std::pow(interval_, 2 * Order);
        noise_ = 1.0 / (1.0 + ratio);
        drive_ = ratio * noise_;
        // The diffuse prior is centred on a sample, so that an offset does not leak through it.
        offset_ = measured[0];
    }

    // visit(i, mean, covariance) sees each prediction before its sample is used.
    template <class Visit>
    void forward(Visit visit) {
        steps_.resize(size());
        State mean = zeros();
        Covariance covariance = filled(zeros());
        for (int a = 0; a < Order; ++a) covariance[a][a] = constant<T>(diffuse);
        for (Index i = 0; i < size(); ++i) {
            if (i > 0) predict(step_after(i - 1), mean, covariance);
            visit(i, mean, covariance);
            Step& step = steps_[i];
            step.precision = 1.0 / (covariance[0][0] + noise_);
            step.innovation = (measured_[i] - offset_) - mean[0];
            const State column = covariance[0];
            for (int a = 0; a < Order; ++a) {
                step.gain[a] = column[a] * step.precision;
                mean[a] += step.gain[a] * step.innovation;
                for (int b = 0; b <= a; ++b) {
                    covariance[a][b] -= step.gain[a] * column[b];
                    covariance[b][a] = covariance[a][b];
                }
            }
        }
    }

    // visit(i, costate, residual, freedom); the last is sample i's share of trace(identity - smoother).
    template <class Visit>
    void backward(Visit visit) const {
        State costate = zeros();
        Covariance information = filled(zeros());
        for (Index i = size() - 1; i >= 0; --i) {
            if (i + 1 < size()) {
                const double h = step_after(i);
                retreat(h, costate);
                on_both_sides(information, [h](State& row) { retreat(h, row); });
            }
            const Step& step = steps_[i];
            T pull = step.innovation * step.precision, leverage = step.precision;
            State pushed = zeros();
            for (int a = 0; a < Order; ++a) {
                pull -= step.gain[a] * costate[a];
                for (int b = 0; b < Order; ++b) pushed[a] += information[a][b] * step.gain[b];
                leverage += step.gain[a] * pushed[a];
            }
            costate[0] += pull;
            for (int a = 0; a < Order; ++a) {
                information[0][a] -= pushed[a];
                information[a][0] -= pushed[a];
            }
            information[0][0] += leverage;
            visit(i, costate, T(noise_ * pull), T(noise_ * leverage));
        }
    }

    double offset() const { return offset_; }
    double interval() const { return interval_; }

private:
    static constexpr double diffuse = 1e8;
    static constexpr std::array<double, 3> factorial{1, 1, 2};

    struct Step {
        State gain;
        T innovation, precision;
    };

    template <class Value>
    static std::array<Value, Order> filled(const Value& value) {
        std::array<Value, Order> result;
        result.fill(value);
        return result;
    }
    static State zeros() { return filled(constant<T>(0)); }

    Index size() const { return times_.size(); }
    double step_after(Index i) const { return (times_[i + 1] - times_[i]) / interval_; }

    // A Taylor step, and its transpose.
    static void advance(double h, State& state) {
        for (int a = 0; a + 1 < Order; ++a) {
            state[a] += h * state[a + 1];
            if (a + 2 < Order) state[a] += (h * h / 2) * state[a + 2];
        }
    }
    static void retreat(double h, State& state) {
        for (int a = Order - 1; a > 0; --a) {
            state[a] += h * state[a - 1];
            if (a > 1) state[a] += (h * h / 2) * state[a - 2];
        }
    }

    template <class Transform>
    static void on_both_sides(Covariance& matrix, Transform transform) {
        for (State& row : matrix) transform(row);
        for (int a = 0; a < Order; ++a) {
            for (int b = 0; b < a; ++b) std::swap(matrix[a][b], matrix[b][a]);
        }
        for (State& row : matrix) transform(row);
    }

    void predict(double h, State& mean, Covariance& covariance) const {
        advance(h, mean);
        on_both_sides(covariance, [h](State& row) { advance(h, row); });
        std::array<double, 2 * Order> power{1};
        for (int p = 1; p < 2 * Order; ++p) power[p] = power[p - 1] * h;
        for (int a = 0; a < Order; ++a) {
            for (int b = 0; b < Order; ++b) {
                const int p = 2 * Order - 1 - a - b;
                covariance[a][b] +=
                    drive_ * (power[p] * (1 / (p * factorial[Order - 1 - a] * factorial[Order - 1 - b])));
            }
        }
    }

    const VectorView& times_;
    const VectorView& measured_;
    double interval_, offset_;
    T noise_, drive_;
    std::vector<Step> steps_;
};

template <int Order>
Smoothed smooth_with(const VectorView& times, const VectorView& measured, double mu) {
    constexpr int outputs = 2;
    WienerSmoother<Order, double> smoother(times, measured, mu);
    Smoothed result{Vector(times.size()), Vector(times.size())};
    std::vector<std::array<std::array<double, Order>, outputs>> rows(times.size());
    smoother.forward([&](Index i, const auto& mean, const auto& covariance) {
        result.x[i] = mean[0];
        result.u[i] = mean[1];
        rows[i] = {covariance[0], covariance[1]};
    });
    smoother.backward([&](Index i, const auto& costate, double, double) {
        for (int a = 0; a < Order; ++a) {
            result.x[i] += rows[i][0][a] * costate[a];
            result.u[i] += rows[i][1][a] * costate[a];
        }
    });
    result.x.array() += smoother.offset();
    result.u /= smoother.interval();
    return result;
}

template <int Order>
Residuals residuals_with(const VectorView& times, const VectorView& measured, const VectorView& mus) {
    Residuals result{Vector(mus.size()), Vector(mus.size())};
    for (Index first = 0; first < mus.size(); first += Candidates::SizeAtCompileTime) {
        const Index count = std::min<Index>(Candidates::SizeAtCompileTime, mus.size() - first);
        Candidates mu = Candidates::Constant(mus[first]), squares = Candidates::Zero(), freedom = squares;
        mu.head(count) = mus.segment(first, count);
        WienerSmoother<Order, Candidates> smoother(times, measured, mu);
        smoother.forward([](Index, const auto&, const auto&) {});
        smoother.backward([&](Index, const auto&, const Candidates& residual, const Candidates& share) {
            squares += residual.square();
            freedom += share;
        });
        result.sum_of_squares.segment(first, count) = squares.head(count);
        result.freedom.segment(first, count) = freedom.head(count);
    }
    return result;
}

void check(const VectorView& times, const VectorView& measured, const VectorView& mus) {
    require(times.size() == measured.size(), "There must be one time for each sample.");
    require(measured.allFinite(), "The samples must be finite.");
    require(measured.size() >= 4, "Smoothing needs at least 4 samples.");
    require_increasing(times, "The times");
    require(mus.allFinite() && (mus.array() > 0).all(), "mu must be positive and finite.");
}

}  // namespace

Smoothed smooth_natural(VectorView times, VectorView measured, double mu, int order) {
    check(times, measured, Vector::Constant(1, mu));
    require(order == 2 || order == 3, "With natural boundary conditions the order must be 2 or 3.");
    return order == 2 ? smooth_with<2>(times, measured, mu) : smooth_with<3>(times, measured, mu);
}

Residuals smoothing_residuals(VectorView times, VectorView measured, VectorView mus, int order) {
    check(times, measured, mus);
    require(order >= 1 && order <= 3, "The order must be 1, 2 or 3.");
    constexpr std::array by_order{residuals_with<1>, residuals_with<2>, residuals_with<3>};
    return by_order[order - 1](times, measured, mus);
}

}  // namespace phasecast
