#include "basis/basis_kernel.hpp"
#include "basis/support.hpp"
#include "common/simd.hpp"

namespace phasecast::PHASECAST_LEVEL {
namespace {

void add_values(const Basis& basis, const double* points, Index count, Index stride, double* values) {
    BasisKernel<0> kernel(basis);
    const Index terms = basis.size();
    for (Index row = 0; row < count; ++row) {
        kernel.evaluate(points + row * stride);
        kernel.add_values_to(values + row * terms);
    }
}

}  // namespace
}  // namespace phasecast::PHASECAST_LEVEL

template <>
const phasecast::BasisKernels&
phasecast::kernels_at<phasecast::BasisKernels, phasecast::Simd::PHASECAST_LEVEL>() {
    static constexpr BasisKernels table{PHASECAST_LEVEL::add_values};
    return table;
}
