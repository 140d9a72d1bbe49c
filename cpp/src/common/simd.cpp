#include <xsimd/xsimd.hpp>

#include "phasecast/core.hpp"

namespace phasecast {

Simd available_simd() {
    static const Simd level = [] {
        const auto processor = xsimd::available_architectures();
        if (processor.avx512bw && processor.avx512dq) return Simd::avx512;
        return processor.fma3_avx2 ? Simd::avx2 : Simd::baseline;
    }();
    return level;
}

}  // namespace phasecast
