// Vectors padded to whole SIMD registers, and Gaussian radial functions on them.
#pragma once

#include <vector>
#include <xsimd/xsimd.hpp>

#include "phasecast/filtering.hpp"

namespace phasecast::PHASECAST_LEVEL {

using Batch = xsimd::batch<double>;
constexpr Index lanes = Batch::size;
using Array = std::vector<double, xsimd::aligned_allocator<double, 64>>;

constexpr Index padded(Index size) {
    return (size + lanes - 1) / lanes * lanes;
}

inline Batch load(const double* values) {
    return Batch::load_unaligned(values);
}

inline double dot(const double* a, const double* b, Index size) {
    Batch sum(0.0);
    for (Index i = 0; i < size; i += lanes) sum = xsimd::fma(load(a + i), load(b + i), sum);
    return xsimd::reduce_add(sum);
}

inline void add_scaled(double* sum, double factor, const double* values, Index size) {
    for (Index i = 0; i < size; i += lanes)
        xsimd::fma(Batch(factor), load(values + i), load(sum + i)).store_unaligned(sum + i);
}

/// result = factors^T * rows, for `count` rows of `size` values.
inline void combine_rows(const double* factors, const double* rows, Index count, Index size, double* result) {
    const auto sum_block = [&]<int Registers>(Index first) {
        Batch sums[Registers];
        for (Batch& sum : sums) sum = Batch(0.0);
        for (Index row = 0; row < count; ++row) {
            for (int r = 0; r < Registers; ++r)
                sums[r] =
                    xsimd::fma(Batch(factors[row]), load(rows + row * size + first + r * lanes), sums[r]);
        }
        for (int r = 0; r < Registers; ++r) sums[r].store_unaligned(result + first + r * lanes);
    };
    Index first = 0;
    for (; first + 8 * lanes <= size; first += 8 * lanes) sum_block.template operator()<8>(first);
    for (; first + 3 * lanes <= size; first += 3 * lanes) sum_block.template operator()<3>(first);
    for (; first < size; first += lanes) sum_block.template operator()<1>(first);
}

class RadialFunctions {
public:
    explicit RadialFunctions(const Gaussians& given)
        : size_(padded(given.centres.rows())), centres_(size_ * given.centres.cols()), sharpness_(centres_) {
        for (Index c = 0; c < given.centres.rows(); ++c) {
            for (Index k = 0; k < given.centres.cols(); ++k) {
                centres_[k * size_ + c] = given.centres(c, k);
                sharpness_[k * size_ + c] = 1 / (given.widths(c, k) * given.widths(c, k));
            }
        }
    }

    Index size() const { return size_; }

    void evaluate(const double* x, Index dimension, double* values) const {
        for (Index c = 0; c < size_; c += lanes) {
            Batch squared(0.0);
            for (Index k = 0; k < dimension; ++k) {
                const Batch gap = load(&centres_[k * size_ + c]) - x[k];
                squared = xsimd::fma(gap * load(&sharpness_[k * size_ + c]), gap, squared);
            }
            // The floor keeps subnormal numbers, which are slow, out of everything downstream.
            xsimd::exp(xsimd::max(-0.5 * squared, Batch(-60.0))).store_unaligned(values + c);
        }
    }

    /// The derivative along coordinate k of a weighted sum, given the functions' values at x.
    double slope(const double* x, Index k, const double* values, const double* weights) const {
        Batch sum(0.0);
        for (Index c = 0; c < size_; c += lanes) {
            const Batch term = load(values + c) * load(weights + c) * load(&sharpness_[k * size_ + c]);
            sum = xsimd::fma(term, load(&centres_[k * size_ + c]) - x[k], sum);
        }
        return xsimd::reduce_add(sum);
    }

private:
    Index size_;
    Array centres_, sharpness_;
};

}  // namespace phasecast::PHASECAST_LEVEL
