// Vectors padded to whole SIMD registers, and their arithmetic.
#pragma once

#include <vector>
#include <xsimd/xsimd.hpp>

#include "phasecast/core.hpp"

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

}  // namespace phasecast::PHASECAST_LEVEL
