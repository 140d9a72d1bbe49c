// Eigen's templates differ by instruction set under the same names, so each copy gets its own namespace.
#define PHASECAST_JOIN(a, b) a##b
#define PHASECAST_NAMESPACE(level) PHASECAST_JOIN(Eigen_, level)
#define Eigen PHASECAST_NAMESPACE(PHASECAST_LEVEL)

#include "filtering/algebra.hpp"

#include <Eigen/Cholesky>

#include "common/simd.hpp"

namespace phasecast {
namespace {

using Size = AlgebraKernels::Size;
// A row-major array seen by columns is its transpose.
using Transposed = Eigen::Map<Eigen::MatrixXd, 0, Eigen::OuterStride<>>;
using ConstTransposed = Eigen::Map<const Eigen::MatrixXd, 0, Eigen::OuterStride<>>;

void mix_columns(double* rows, Size count, Size stride, const double* matrix, Size width) {
    Transposed block(rows, width, count, stride);
    block = ConstTransposed(matrix, width, width, width) * block;
}

void add_squares(const double* rows, Size count, Size stride, Size width, double* sum) {
    Transposed(sum, width, width, width)
        .selfadjointView<Eigen::Upper>()
        .rankUpdate(ConstTransposed(rows, width, count, stride));
}

bool invert_factor(double* matrix, Size size) {
    Transposed given(matrix, size, size, size);
    const Eigen::LLT<Eigen::MatrixXd> factors(given);
    if (factors.info() != Eigen::Success) return false;
    // The inverse is triangular too, so each panel of columns needs only the factor below it.
    Eigen::MatrixXd inverse = Eigen::MatrixXd::Identity(size, size);
    for (Size first = 0, panel = 48; first < size; first += panel) {
        const Size rest = size - first;
        factors.matrixLLT()
            .bottomRightCorner(rest, rest)
            .triangularView<Eigen::Lower>()
            .solveInPlace(inverse.block(first, first, rest, std::min(panel, rest)));
    }
    given = inverse.transpose();
    return true;
}

}  // namespace

template <>
const AlgebraKernels& kernels_at<AlgebraKernels, Simd::PHASECAST_LEVEL>() {
    static constexpr AlgebraKernels table{mix_columns, add_squares, invert_factor};
    return table;
}

}  // namespace phasecast
