// What the filters make of their prediction errors: the likelihood, and the Gauss–Newton equations.
#pragma once

#include <cmath>
#include <utility>

#include "common/lanes.hpp"
#include "common/simd.hpp"
#include "filtering/algebra.hpp"
#include "phasecast/filtering.hpp"

namespace phasecast::PHASECAST_LEVEL {

/// Ten times the data's. Past this a filter's linearisation says nothing, and it starts afresh.
constexpr double hopeless_variance = 10;

class Innovations {
public:
    Innovations(Index variables, const Sensitivity* sensitivity)
        : sensitivity_(sensitivity),
          unknowns_(sensitivity ? std::ssize(sensitivity->free) : 0),
          stride_(padded(unknowns_)),
          strikes_(variables),
          pooled_(variables),
          latest_(variables),
          pools_(variables * stride_),
          descent_(stride_) {
        result_.precision.setZero(variables);
        result_.scatter.setZero(variables);
        result_.persistence.setZero(variables);
        if (sensitivity && sensitivity->pool > 0) {
            block_.resize(block_rows * stride_);
            result_.curvature.setZero(unknowns_, unknowns_);
        }
    }

    /// The length of a padded row of derivatives.
    Index stride() const { return stride_; }

    /// One surprise is blamed on the measurement. A second in a row means that the state is wrong.
    bool has_lost_track(Index variable, double error, double variance) {
        strikes_[variable] = error * error > surprise * variance ? strikes_[variable] + 1 : 0;
        return strikes_[variable] >= 2;
    }

    /// Scores an error, and returns its variance as widened for an outlier.
    double score(Index variable, double error, double variance, bool counts) {
        const double squared = error * error / variance, excess = std::max(squared / surprise, 1.0);
        if (counts) {
            result_.cost += std::log(variance) + (excess > 1 ? surprise * (1 + std::log(excess)) : squared);
            result_.scored += 1;
            result_.outliers += excess > 1;
            if (excess == 1) {
                const double pull = error / variance;
                result_.precision[variable] += 1 / variance;
                result_.scatter[variable] += squared / variance;
                result_.persistence[variable] += pull * std::exchange(latest_[variable], pull);
            }
        }
        return variance * excess;
    }

    /// Takes in the derivatives of a prediction.
    void add_row(Index variable, const double* row, double error, double variance) {
        if (block_.empty()) return;
        add_scaled(descent_.data(), error / variance, row, stride_);
        add_scaled(&pools_[variable * stride_], 1 / std::sqrt(variance), row, stride_);
        if (++pooled_[variable] == sensitivity_->pool) empty_pool(variable);
    }

    /// `slope` has a padded row for each entry of the state.
    FilterResult finish(const double* slope, Index entries) {
        if (!sensitivity_) return std::move(result_);
        result_.slope.resize(entries, unknowns_);
        for (Index i = 0; i < entries; ++i)
            std::copy_n(slope + i * stride_, unknowns_, result_.slope.data() + i * unknowns_);
        mix(result_.slope.data(), entries, unknowns_);
        if (block_.empty()) return std::move(result_);
        for (Index variable = 0; variable < std::ssize(pooled_); ++variable) {
            if (pooled_[variable] > 0) empty_pool(variable);
        }
        empty_block();
        for (Index i = 0; i < unknowns_; ++i) {
            for (Index j = 0; j < i; ++j) result_.curvature(j, i) = result_.curvature(i, j);
        }
        mix(descent_.data(), 1, stride_);
        result_.descent.resize(unknowns_);
        std::copy_n(descent_.data(), unknowns_, result_.descent.data());
        return std::move(result_);
    }

private:
    /// An outlier lies five standard deviations out.
    static constexpr double surprise = 25;
    static constexpr Index block_rows = 192;

    void empty_pool(Index variable) {
        const double factor = 1 / std::sqrt(std::exchange(pooled_[variable], 0));
        double* pool = &pools_[variable * stride_];
        for (Index j = 0; j < stride_; ++j)
            block_[filled_ * stride_ + j] = factor * std::exchange(pool[j], 0);
        if (++filled_ == block_rows) empty_block();
    }

    // Mixing comes before squaring, as the radial functions are too alike to be squared as they are.
    void empty_block() {
        if (filled_ == 0) return;
        mix(block_.data(), filled_, stride_);
        algebra_.add_squares(block_.data(), std::exchange(filled_, 0), stride_, unknowns_,
                             result_.curvature.data());
    }

    void mix(double* rows, Index count, Index stride) const {
        for (const auto& [first, matrix] : sensitivity_->mixing)
            algebra_.mix_columns(rows + first, count, stride, matrix.data(), matrix.rows());
    }

    const AlgebraKernels& algebra_ = kernels_at<AlgebraKernels, Simd::PHASECAST_LEVEL>();
    const Sensitivity* sensitivity_;
    Index unknowns_, stride_, filled_ = 0;
    std::vector<int> strikes_, pooled_;
    Array latest_, pools_, descent_, block_;
    FilterResult result_;
};

}  // namespace phasecast::PHASECAST_LEVEL
