#include "check.hpp"
#include "phasecast/embedding.hpp"

int main() {
    for (const Simd simd : every_simd) {
        const Execution execution{2, {}, simd};
        for (const Index size : {1, 7, 8, 9, 130}) {
            const Matrix points = (3 * Matrix::Random(size, 3)).array().round();
            const NeighbourSearch search(points);
            const Neighbours found = search.nearest(points, 2, Vector(), 0, execution);
            std::int64_t close = 0;
            for (Index i = 0; i < size; ++i) {
                Index first;
                const Vector distances = (points.rowwise() - points.row(i)).rowwise().norm();
                check(distances.minCoeff(&first) == found.distance(i, 0) && found.index(i, 0) == first);
                close += (distances.array() <= 2.5).count() - 1;
            }
            check(search.count_pairs(Eigen::Vector2d(1, 2.5), 0, size, execution).within[1] == close);
        }

        // In a repeating series every neighbour is an exact repeat, in every dimension.
        const Series series{Vector::Random(11).replicate(20, 1), {120, 0, 3, 97}};
        const Matrix shares = ffnn_map(series, {1, 3, 500}, {1, 2, 5, 9}, 2, execution);
        check(shares.leftCols(2).isZero() && shares.col(2).array().isNaN().all());
        check(prediction_map(series, {2}, {1, 6}, 3, true, 0, execution).isZero());
        check(delay_neighbours(series, 2, 6, 1, 0, Norm::maximum, execution).index(5, 0) == 11);
    }
    check(throws<InputError>([] { ffnn_map({Vector::Zero(9), {4}}, {1}, {1}); }));
}
