#include "phasecast/filtering.hpp"

#include <numeric>

#include "check.hpp"

// A filter that is given its model's own path must follow it exactly, and find nothing to change.
template <class Model>
void check_on_own_path(const Model& model, Index state, Index errors, Index measured, Index skipped,
                       const Execution& execution) {
    constexpr Index steps = 250;
    const Vector weights = 0.002 * Vector::Random(model.weight_count()), start = 0.3 * Vector::Random(state);
    const Matrix path = roll_out(model, weights.transpose(), start.transpose(), steps,
                                 Matrix::Zero(steps, errors), execution);
    FilterTask task{weights,
                    Matrix::Constant(skipped + steps, measured, std::nan("")),
                    Vector::LinSpaced(skipped + steps, 1, skipped + steps),
                    start,
                    Vector::Constant(state, 0.01),
                    Vector::Constant(errors, 1e-4),
                    Vector::Constant(measured, 0.01),
                    5,
                    true};
    task.measurements.bottomRows(steps) = path;
    Sensitivity sensitivity{std::vector<Index>(weights.size()), {{2, Matrix::Random(3, 3)}}, 2};
    std::iota(sensitivity.free.begin(), sensitivity.free.end(), 0);

    const FilterResult found = filter(model, task, sensitivity, execution);
    check(found.signal.bottomRows(steps).isApprox(path, 1e-9) && found.descent.isZero(1e-6) &&
          found.outliers == 0);
    const Vector ones = Vector::Ones(weights.size());
    const Vector step = posterior(found.curvature, ones, ones, execution).value().step;
    check((found.curvature * step + step).isApprox(ones, 1e-6));
    task.noise.resize(0);
    check(throws<InputError>([&] { filter(model, task); }));
}

int main() {
    const auto gaussians = [](Index dimension) {
        return Gaussians{Matrix::Random(5, dimension), Matrix::Ones(5, dimension)};
    };
    for (const Simd simd : every_simd) {
        for (const Index d : {2, 3, 6}) {
            Table<std::int32_t> powers(2 * d + 1, d);
            powers << Table<std::int32_t>::Zero(1, d), Table<std::int32_t>::Identity(d, d),
                4 * Table<std::int32_t>::Identity(d, d);
            const FlowModel flow{powers, gaussians(d), 2, Vector::Constant(d, -1.5), Vector::Constant(d, 1.5),
                                 d - 1,  d == 3};
            check_on_own_path(flow, d, d, d - 1, 1, {1, {}, simd});
        }
        const MapOutput output{Matrix::Random(3, 10), gaussians(3)};
        check_on_own_path(MapModel{{output, output}, Vector::Constant(2, -9), Vector::Constant(2, 9)}, 10, 2,
                          2, 0, {1, {}, simd});
    }
}
