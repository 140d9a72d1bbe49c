#include "check.hpp"
#include "phasecast/delaunay_field.hpp"
#include "phasecast/integration.hpp"
#include "phasecast/local_linear_field.hpp"
#include "phasecast/rescaled_field.hpp"
#include "phasecast/systems.hpp"

int main() {
    for (Index dimension = 2; dimension <= 6; ++dimension) {
        const Matrix points = Matrix::Random(21, dimension), map = Matrix::Random(dimension, dimension);
        const DelaunayField field(points, points * map);
        check(field(points).isApprox(points * map, 1e-8) && field(1e3 * points).isZero());
        check(LocalLinearField(points, points * map)(points).isApprox(points * map, 1e-6));
    }

    const Vector t = Vector::LinSpaced(400, 0, 20);
    Matrix flat(400, 3);
    flat << t.array().cos(), t.array().sin(), t.array().cos() + t.array().sin();
    check(DelaunayField(flat, flat)(flat).isApprox(flat, 1e-8));
    const DelaunayField thinned(flat, flat, 500);
    check(thinned.thinned() > 0 && thinned.simplices().rows() <= 500);

    const Matrix plane = 2 * Matrix::Random(200, 2);
    const auto rotation = std::make_shared<DelaunayField>(plane, plane * Eigen::Matrix2d{{0, 1}, {-1, 0}});
    const Matrix paths =
        integrate(*rotation, Eigen::RowVector2d(1, 0).replicate(333, 1), t, 1e-8, {.threads = 3});
    check(paths.bottomRows(400).isApprox(flat.leftCols(2), 1e-6));
    const RescaledField swapped(rotation, {1, 0}, Eigen::Vector2d(0, 5), Eigen::Vector2d(1, 2), 0.5);
    check(swapped(Eigen::RowVector2d(0, 7)).isApprox(Eigen::RowVector2d(2, 0), 1e-9));

    const Execution stopping{2, [](double) { throw std::logic_error("stop"); }};
    check(throws<std::logic_error>(
        [&] { integrate(*lorenz(), Matrix::Ones(9, 3), Eigen::Vector2d(0, 1e9), 1e-6, stopping); }));
}
