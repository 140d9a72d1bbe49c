#include "basis/support.hpp"
#include "common/require.hpp"
#include "common/simd.hpp"

namespace phasecast {

Index Basis::size() const {
    return powers.rows() + gaussians.centres.rows() + dimension() * sigmoids.knots.size();
}

void check(const Basis& basis, Index dimension) {
    const auto& [powers, gaussians, sigmoids] = basis;
    require(dimension >= 1 && basis.dimension() == dimension,
            "A basis needs a column of exponents for each coordinate.");
    require(powers.rows() == 0 || (powers.minCoeff() >= 0 &&
                                   powers.cast<Index>().rowwise().sum().maxCoeff() <= Basis::max_degree),
            "A monomial has a degree of 0 to 4.");
    const Index count = gaussians.centres.rows();
    require(
        gaussians.widths.rows() == count && (gaussians.widths.array() > 0).all() &&
            (count == 0 || (gaussians.centres.cols() == dimension && gaussians.widths.cols() == dimension)),
        "Each Gaussian needs a centre in the model's space, and positive widths.");
    require(sigmoids.rates.size() == sigmoids.knots.size() &&
                sigmoids.softness.size() == sigmoids.knots.size() && (sigmoids.softness.array() >= 0).all(),
            "Each sigmoid needs a knot, a rate and a softness that is not negative.");
}

Matrix evaluate(const Basis& basis, MatrixView points, const Execution& execution) {
    check(basis, points.cols());
    Matrix values = Matrix::Zero(points.rows(), basis.size());
    kernels<BasisKernels>(execution.simd)
        .add_values(basis, points.data(), points.rows(), points.outerStride(), values.data());
    return values;
}

}  // namespace phasecast
