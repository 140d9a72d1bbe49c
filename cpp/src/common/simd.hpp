// Run-time choice among copies of a kernel compiled for different instruction sets.
#pragma once

#include <algorithm>

#include "phasecast/core.hpp"

namespace phasecast {

/// Specialised by each copy of the source file that holds the kernels.
template <class Kernels, Simd level>
const Kernels& kernels_at();

template <class Kernels>
const Kernels& kernels([[maybe_unused]] Simd widest = Simd::avx512) {
#ifdef PHASECAST_X86
    const Simd level = std::min(widest, available_simd());
    if (level == Simd::avx512) return kernels_at<Kernels, Simd::avx512>();
    if (level == Simd::avx2) return kernels_at<Kernels, Simd::avx2>();
#endif
    return kernels_at<Kernels, Simd::baseline>();
}

}  // namespace phasecast
