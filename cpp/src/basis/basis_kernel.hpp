// The one place that computes a basis's terms and their derivatives.
//
// Each family of terms is padded to whole SIMD registers. Weights that multiply the values must be padded
// alike, by `arrange`.
#pragma once

#include <algorithm>
#include <array>

#include "common/lanes.hpp"
#include "phasecast/basis.hpp"

namespace phasecast::PHASECAST_LEVEL {

/// D is the dimension, or zero for any.
template <int D>
class BasisKernel {
public:
    explicit BasisKernel(const Basis& basis)
        : dimension_(basis.dimension()),
          terms_(basis.size()),
          gaussian_count_(basis.gaussians.centres.rows()),
          sigmoid_count_(basis.sigmoids.knots.size()),
          monomial_width_(padded(basis.powers.rows())),
          gaussian_width_(padded(gaussian_count_)),
          sigmoid_width_(padded(sigmoid_count_)),
          point_(dimension() + 1, 1.0),
          values_(first_sigmoid() + dimension() * sigmoid_width_) {
        set_up_monomials(basis.powers);
        set_up_gaussians(basis.gaussians);
        set_up_sigmoids(basis.sigmoids);
    }

    /// The length of `values`, padding included.
    Index width() const { return std::ssize(values_); }
    /// The terms at the last point evaluated.
    const double* values() const { return values_.data(); }

    /// Where a term lies in `values`.
    Index place_of(Index term) const {
        if (term < monomial_count()) return term;
        const Index gaussian = term - monomial_count(), sigmoid = gaussian - gaussian_count_;
        if (sigmoid < 0) return monomial_width_ + gaussian;
        return first_sigmoid() + sigmoid / sigmoid_count_ * sigmoid_width_ + sigmoid % sigmoid_count_;
    }

    /// Copies a weight for each term to its place in `arranged`, whose padding must be zero.
    void arrange(const double* weights, double* arranged) const {
        for (Index term = 0; term < terms_; ++term) arranged[place_of(term)] = weights[term];
    }

    /// Adds the terms, without their padding.
    void add_values_to(double* sums) const {
        const auto add = [&](Index first, Index count) {
            for (Index j = 0; j < count; ++j) sums[j] += values_[first + j];
            sums += count;
        };
        add(0, monomial_count());
        add(monomial_width_, gaussian_count_);
        for (Index k = 0; sigmoid_count_ > 0 && k < dimension(); ++k)
            add(first_sigmoid() + k * sigmoid_width_, sigmoid_count_);
    }

    void evaluate(const double* x) {
        for (Index k = 0; k < dimension(); ++k) point_[k] = x[k];
        evaluate_monomials();
        evaluate_gaussians(x);
        if (sigmoid_count_ > 0) evaluate_sigmoids(x);
    }

    /// Prepares `slope` at the last point evaluated.
    void differentiate() {
        if (!is_affine_) differentiate_monomials();
    }

    /// The derivative along coordinate k of the sum of the terms with these arranged weights.
    double slope(Index k, const double* weights) const {
        double sum = 0;
        if (monomial_width_ > 0) sum = dot(weights, &monomial_slopes_[k * monomial_width_], monomial_width_);
        if (gaussian_width_ > 0) sum += slope_of_gaussians(k, weights + monomial_width_);
        if (sigmoid_width_ > 0) {
            const Index first = k * sigmoid_width_;
            sum += dot(weights + first_sigmoid() + first, &sigmoid_slopes_[first], sigmoid_width_);
        }
        return sum;
    }

private:
    /// The coordinates that a monomial multiplies. The entry of `point_` after the last is a one, which
    /// fills up the lower degrees.
    using Factors = std::array<std::int32_t, Basis::max_degree>;

    /// Keeps subnormal numbers, which are slow, out of everything downstream.
    static constexpr double least_exponent = -60;

    Index dimension() const { return D > 0 ? D : dimension_; }
    Index monomial_count() const { return std::ssize(factors_); }
    Index first_sigmoid() const { return monomial_width_ + gaussian_width_; }

    void set_up_monomials(const Table<std::int32_t>& powers) {
        const auto one = static_cast<std::int32_t>(dimension());
        factors_.resize(powers.rows());
        for (Index term = 0; term < powers.rows(); ++term) {
            factors_[term].fill(one);
            auto next = factors_[term].begin();
            for (std::int32_t k = 0; k < powers.cols(); ++k) next = std::fill_n(next, powers(term, k), k);
            is_affine_ = is_affine_ && factors_[term][1] == one;
        }
        monomial_slopes_.resize(dimension() * monomial_width_);
        // An affine function has the same slopes everywhere.
        if (is_affine_) differentiate_monomials();
    }

    void evaluate_monomials() {
        const double* x = point_.data();
        double* value = values_.data();
        for (const Factors& f : factors_) *value++ = (x[f[0]] * x[f[1]]) * (x[f[2]] * x[f[3]]);
    }

    void differentiate_monomials() {
        const double* x = point_.data();
        std::ranges::fill(monomial_slopes_, 0);
        for (Index term = 0; term < monomial_count(); ++term) {
            const Factors& f = factors_[term];
            // By the product rule; a ^ 1, a ^ 2 and a ^ 3 are the three factors other than a.
            for (int a = 0; a < Basis::max_degree && f[a] < dimension(); ++a)
                monomial_slopes_[f[a] * monomial_width_ + term] += x[f[a ^ 1]] * (x[f[a ^ 2]] * x[f[a ^ 3]]);
        }
    }

    void set_up_gaussians(const Gaussians& given) {
        centres_.resize(dimension() * gaussian_width_);
        sharpness_.resize(centres_.size());
        for (Index c = 0; c < gaussian_count_; ++c) {
            for (Index k = 0; k < dimension(); ++k) {
                centres_[k * gaussian_width_ + c] = given.centres(c, k);
                sharpness_[k * gaussian_width_ + c] = 1 / (given.widths(c, k) * given.widths(c, k));
            }
        }
    }

    void evaluate_gaussians(const double* x) {
        const Index width = gaussian_width_, coordinates = dimension();
        const double *centres = centres_.data(), *sharpness = sharpness_.data();
        double* values = values_.data() + monomial_width_;
        for (Index c = 0; c < width; c += lanes) {
            Batch squared(0.0);
            for (Index k = 0; k < coordinates; ++k) {
                const Batch gap = load(centres + k * width + c) - x[k];
                squared = xsimd::fma(gap * load(sharpness + k * width + c), gap, squared);
            }
            xsimd::exp(xsimd::max(-0.5 * squared, Batch(least_exponent))).store_unaligned(values + c);
        }
    }

    double slope_of_gaussians(Index k, const double* weights) const {
        const double* values = values_.data() + monomial_width_;
        const Index first = k * gaussian_width_;
        Batch sum(0.0);
        for (Index c = 0; c < gaussian_width_; c += lanes) {
            const Batch term = load(values + c) * load(weights + c) * load(&sharpness_[first + c]);
            sum = xsimd::fma(term, load(&centres_[first + c]) - point_[k], sum);
        }
        return xsimd::reduce_add(sum);
    }

    void set_up_sigmoids(const Sigmoids& given) {
        const auto with_padding = [&](const Vector& values) {
            Array result(sigmoid_width_);
            std::copy_n(values.data(), sigmoid_count_, result.begin());
            return result;
        };
        knots_ = with_padding(given.knots);
        rates_ = with_padding(given.rates);
        softness_ = with_padding(given.softness);
        sigmoid_slopes_.resize(dimension() * sigmoid_width_);
    }

    // The slopes come with the values, as they share the costly root.
    void evaluate_sigmoids(const double* x) {
        for (Index k = 0; k < dimension(); ++k) {
            for (Index j = 0; j < sigmoid_width_; j += lanes) {
                const Index place = k * sigmoid_width_ + j;
                const Batch rate = load(&rates_[j]), s = (x[k] - load(&knots_[j])) * rate;
                const Batch damping = 1.0 / xsimd::sqrt(1.0 + load(&softness_[j]) * s * s);
                (s * damping).store_unaligned(&values_[first_sigmoid() + place]);
                (rate * damping * damping * damping).store_unaligned(&sigmoid_slopes_[place]);
            }
        }
    }

    Index dimension_, terms_, gaussian_count_, sigmoid_count_;
    Index monomial_width_, gaussian_width_, sigmoid_width_;
    Array point_, values_;
    std::vector<Factors> factors_;
    bool is_affine_ = true;
    Array monomial_slopes_;
    Array centres_, sharpness_;
    Array knots_, rates_, softness_, sigmoid_slopes_;
};

}  // namespace phasecast::PHASECAST_LEVEL
