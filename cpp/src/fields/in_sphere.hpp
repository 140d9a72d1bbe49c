// A floating-point filter in front of CGAL's exact in-sphere test. CGAL's own filter works in interval
// arithmetic from four dimensions up, where it takes most of the time of a triangulation.
#pragma once

#include <CGAL/enum.h>

#include <Eigen/Core>
#include <array>
#include <bit>
#include <limits>
#include <utility>

namespace phasecast {

/// A determinant by expansion in minors, unrolled at compile time.
template <int N>
class BoundedDeterminant {
public:
    void set(int row, int column, double value) { entries_[row][column] = value; }

    /// The sign, or zero if rounding leaves it in doubt. Points on the snapping grid cannot underflow.
    EIGEN_ALWAYS_INLINE int sign() {
        expand_all(std::make_integer_sequence<unsigned, all_columns>());
        // The product of the columns' absolute sums exceeds the absolute sum of the expansion's terms.
        std::array<double, N> sums{};
        for (const auto& row : entries_) {
            for (int k = 0; k < N; ++k) sums[k] += std::abs(row[k]);
        }
        double error = N * (N + 4) * std::numeric_limits<double>::epsilon();
        for (const double sum : sums) error *= sum;
        return (minors_[all_columns] > error) - (minors_[all_columns] < -error);
    }

private:
    static constexpr unsigned all_columns = (1u << N) - 1;

    template <unsigned... Sets>
    EIGEN_ALWAYS_INLINE void expand_all(std::integer_sequence<unsigned, Sets...>) {
        ((minors_[Sets + 1] = expand<Sets + 1, Sets + 1>()), ...);
    }

    // The minor of the first rows and a set of `Columns`, along its last row: the terms of the `Left`
    // columns.
    template <unsigned Columns, unsigned Left>
    EIGEN_ALWAYS_INLINE double expand() const {
        constexpr int row = std::popcount(Columns) - 1, column = std::bit_width(Left) - 1;
        double term = entries_[row][column];
        if constexpr (row > 0) term *= minors_[Columns ^ (1u << column)];
        if constexpr (std::popcount(Left) > 1) term -= expand<Columns, Left ^ (1u << column)>();
        return term;
    }

    std::array<std::array<double, N>, N> entries_;
    std::array<double, all_columns + 1> minors_;
};

/// Which side of the sphere through D + 1 corners the query is on; the boundary means "ask CGAL".
template <int D, class Iterator, class Point>
CGAL::Oriented_side filtered_side_of_sphere(Iterator corner, const Point& query) {
    BoundedDeterminant<D + 1> determinant;
    for (int row = 0; row <= D; ++row, ++corner) {
        const Point& point = *corner;
        double lifted = 0;
        for (int k = 0; k < D; ++k) {
            const double offset = point[k] - query[k];
            determinant.set(row, k, offset);
            lifted += offset * offset;
        }
        determinant.set(row, D, lifted);
    }
    return static_cast<CGAL::Oriented_side>(D % 2 == 0 ? determinant.sign() : -determinant.sign());
}

}  // namespace phasecast
