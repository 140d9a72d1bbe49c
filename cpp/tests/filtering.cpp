#include "phasecast/filtering.hpp"

#include <numeric>

#include "check.hpp"

// A filter that is given its model's own path must follow it exactly, and find nothing to change.
template <class Model>
void check_on_own_path(const Model& model, Index state, Index errors, Index measured, Index skipped,
                       const Execution& execution) {
    constexpr Index steps = 250;
    const Matrix inputs = Matrix::Random((skipped > 0 ? skipped : state / measured) + steps, model.inputs);
    const Vector weights = 0.002 * Vector::Random(model.weight_count()), start = 0.3 * Vector::Random(state);
    const Matrix path = roll_out(model, weights.transpose(), start.transpose(), steps,
                                 Matrix::Zero(steps, errors), execution, inputs);
    FilterTask task{weights,
                    Matrix::Constant(skipped + steps, measured, std::nan("")),
                    Vector::LinSpaced(skipped + steps, 1, skipped + steps),
                    start,
                    Vector::Constant(state, 0.01),
                    Vector::Constant(errors, 1e-4),
                    Vector::Constant(measured, 0.01),
                    5,
                    true,
                    inputs};
    task.measurements.bottomRows(steps) = path;
    Sensitivity sensitivity{std::vector<Index>(weights.size()), {{2, Matrix::Random(3, 3)}}, 2};
    std::iota(sensitivity.free.begin(), sensitivity.free.end(), 0);

    const FilterResult found = filter(model, task, sensitivity, execution);
    check(found.signal.bottomRows(steps).isApprox(path, 1e-9) && found.descent.isZero(1e-6) &&
          found.outliers == 0);
    const Vector ones = Vector::Ones(weights.size());
    const Vector step = posterior(found.curvature, ones, ones, execution).value().step;
    check((found.curvature * step + step).isApprox(ones, 1e-6));
    if (skipped > 0) {
        task.smooth = false;
        task.keep_gains = true;
        task.gains = filter(model, task, {}, execution).gains;
        task.keep_gains = false;
        check(filter(model, task, sensitivity, execution).state.isApprox(found.state, 1e-9));
        task.free_run_variance = Vector::Ones(measured);
        check(std::abs(filter(model, task, sensitivity, execution).cost) < 1e-12);
    }
    task.noise_variance.resize(0);
    check(throws<InputError>([&] { filter(model, task); }));
}

int main() {
    const auto gaussians = [](Index dimension) {
        return Gaussians{Matrix::Random(5, dimension), Matrix::Ones(5, dimension)};
    };
    const auto powers = [](Index d) {
        Table<std::int32_t> rows(2 * d + 1, d);
        rows << Table<std::int32_t>::Zero(1, d), Table<std::int32_t>::Identity(d, d),
            4 * Table<std::int32_t>::Identity(d, d);
        return rows;
    };
    // Three sigmoids fill no whole register, so their padding is used.
    const Sigmoids sigmoids{Vector::Random(3), Vector::Ones(3), Vector::Ones(3)};
    for (const Simd simd : every_simd) {
        const Execution execution{1, {}, simd};
        for (const Index d : {2, 3, 6}) {
            const Basis sensors = d == 3 ? Basis{Table<std::int32_t>(0, d), {}, sigmoids} : Basis{};
            const FlowModel flow{{powers(d), gaussians(d)}, 2,     Vector::Constant(d, -1.5),
                                 Vector::Constant(d, 1.5),  d - 1, sensors};
            check_on_own_path(flow, d, d, d - 1, 1, execution);
        }
        const FlowModel forced{
            {powers(4), gaussians(4)}, 2, Vector::Constant(3, -1.5), Vector::Constant(3, 1.5), 2, {}, 1};
        check_on_own_path(forced, 3, 3, 2, 1, execution);
        for (const Index order : {1, 2, 8, 16}) {
            check_on_own_path(StateSpaceModel{order, 3, 2, 5, 6}, order, order, 2, 1, execution);
            check_on_own_path(StateSpaceModel{order, 0, 3, 0, 0}, order, order, 3, 1, execution);
        }
        const Vector low = Vector::Constant(5, -9), high = -low;
        const MapOutput output{Matrix::Random(3, 10), {powers(3), gaussians(3), sigmoids}};
        check_on_own_path(MapModel{{output, output}, low.head(2), high.head(2)}, 10, 2, 2, 0, execution);
        check_on_own_path(AutoregressiveModel{0.1 * Matrix::Random(5, 10), low, high}, 10, 5, 5, 0,
                          execution);
        const MapOutput driven{output.projection, output.basis, Matrix::Random(3, 18)};
        check_on_own_path(MapModel{{driven, driven}, low.head(2), high.head(2), 3}, 10, 2, 2, 0, execution);
        check_on_own_path(
            AutoregressiveModel{0.1 * Matrix::Random(5, 10), low, high, 1, Matrix::Random(5, 3)}, 10, 5, 5, 0,
            execution);

        const Matrix points = Matrix::Random(7, 4);
        const Matrix values = evaluate(output.basis, points.leftCols(3), execution);
        check(values.cols() == 7 + 5 + 9 && values.middleCols(1, 3) == points.leftCols(3));
        check(throws<InputError>([&] { evaluate(output.basis, points); }));
    }
}
