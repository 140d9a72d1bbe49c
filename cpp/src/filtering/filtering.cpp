// Checks the arguments, and hands over to the kernels for this processor.
#include <algorithm>

#include "basis/support.hpp"
#include "common/parallel.hpp"
#include "common/require.hpp"
#include "common/simd.hpp"
#include "filtering/algebra.hpp"
#include "filtering/model_kernels.hpp"

namespace phasecast {
namespace {

// The sizes of a model's state, of its process noise, and of its measurements; and the samples in its window.
struct Sizes {
    Index state, process, measured, window = 0;
};

Sizes check(const FlowModel& model) {
    const Index dimension = model.dimension(), order = model.order();
    require(order >= 1 && model.inputs >= 0 && dimension <= FlowModel::max_dimension,
            "A flow has 1 to 24 dimensions, with its inputs.");
    require(model.basis.size() > 0, "A flow needs at least one term.");
    require(model.measured >= 1 && model.measured <= order,
            "A flow's measured coordinates must be among its own.");
    require(model.substeps >= 1 && model.substeps <= 64, "A flow takes 1 to 64 steps in each sample.");
    require(model.low.size() == order && model.high.size() == order,
            "A flow needs bounds for each coordinate.");
    check(model.basis, dimension);
    if (model.sensor_basis.size() > 0) check(model.sensor_basis, dimension);
    return {order, order, model.measured};
}

template <class Model>
Sizes check_window(const Model& model) {
    const Index variables = model.variables();
    require(variables > 0 && model.window() > 0, "The model needs a variable and a window.");
    require(model.low.size() == variables && model.high.size() == variables,
            "The model needs bounds for each variable.");
    require(model.inputs >= 0, "The number of inputs cannot be negative.");
    return {model.window(), variables, variables, model.window() / variables};
}

void check_input_weights(const Matrix& weights, Index rows, const Sizes& sizes, Index inputs) {
    require(inputs == 0 || (weights.rows() == rows && weights.cols() == (sizes.window + 1) * inputs),
            "The inputs need a weight at each sample of the window, and at the present one.");
}

void check_inputs(const MatrixView& given, Index rows, Index inputs) {
    require(inputs == 0 ? given.size() == 0
                        : given.rows() == rows && given.cols() == inputs && given.outerStride() == inputs,
            "The inputs must be contiguous, and fit the model and the number of rows.");
    require(given.allFinite(), "The inputs must be finite.");
}

Sizes check(const MapModel& model) {
    const Sizes sizes = check_window(model);
    for (const MapOutput& output : model.outputs) {
        require(output.projection.cols() == model.window(), "A map's outputs must share one window.");
        require(output.basis.size() > 0, "Each of a map's outputs needs at least one term.");
        check(output.basis, output.projection.rows());
        check_input_weights(output.input_projection, output.projection.rows(), sizes, model.inputs);
    }
    return sizes;
}

Sizes check(const AutoregressiveModel& model) {
    const Sizes sizes = check_window(model);
    check_input_weights(model.input_coefficients, model.variables(), sizes, model.inputs);
    return sizes;
}

Sizes check(const StateSpaceModel& model) {
    require(model.order >= 1 && model.order <= StateSpaceModel::max_order && model.measured >= 1 &&
                model.measured <= StateSpaceModel::max_order,
            "A state-space model has 1 to 16 states, and 1 to 16 sensors.");
    require(model.inputs >= 0 && model.sigmoids >= 0 && model.hinges >= 0, "A count cannot be negative.");
    return {model.order, model.order, model.measured};
}

void check(const Sensitivity& sensitivity, Index weights) {
    const std::vector<Index>& free = sensitivity.free;
    require(!free.empty() && free.front() >= 0 && free.back() < weights &&
                std::ranges::adjacent_find(free, std::greater_equal()) == free.end(),
            "The free weights must be among the model's, in increasing order.");
    for (const auto& [first, matrix] : sensitivity.mixing) {
        require(first >= 0 && matrix.size() > 0 && matrix.rows() == matrix.cols() &&
                    matrix.rows() <= std::ssize(free) - first,
                "Each mixing matrix must be square, and lie within the free weights.");
    }
}

bool finds_its_own_gains(const FilterTask& task) {
    return task.free_run_variance.size() == 0 && task.gains.size() == 0;
}

template <class Model>
FilterResult checked_filter(const Model& model, const FilterTask& task,
                            const std::optional<Sensitivity>& sensitivity, const Execution& execution) {
    const Sizes sizes = check(model);
    require(task.weights.size() == model.weight_count(), "The number of weights does not fit the model.");
    require(task.measurements.cols() == sizes.measured && task.noise_variance.size() == sizes.measured &&
                task.process_variance.size() == sizes.process && task.start.size() == sizes.state &&
                task.start_variance.size() == sizes.state,
            "The measurements, the start and the variances must fit the model.");
    check_inputs(task.inputs, sizes.window + task.measurements.rows(), model.inputs);
    require(task.free_run_variance.size() == 0 || task.free_run_variance.size() == sizes.measured,
            "A free run needs a variance for each sensor.");
    require(task.gains.size() == 0 ||
                (task.gains.rows() == task.measurements.size() && task.gains.cols() == sizes.state + 1),
            "The gains must be those of the same measurements.");
    require(!task.smooth || finds_its_own_gains(task),
            "Only a filter that finds its own gains at every row can smooth.");
    if (sensitivity) check(*sensitivity, model.weight_count());
    return kernels<ModelKernels<Model>>(execution.simd)
        .filter(model, task, sensitivity ? &*sensitivity : nullptr, execution);
}

template <class Model>
FilterResult checked_window_filter(const Model& model, const FilterTask& task,
                                   const std::optional<Sensitivity>& sensitivity,
                                   const Execution& execution) {
    require(!sensitivity || std::ssize(sensitivity->free) == model.weight_count(),
            "A model of a window cannot hold some of its weights fixed.");
    require(finds_its_own_gains(task) && !task.keep_gains,
            "A model of a window has no free run, and keeps no gains.");
    return checked_filter(model, task, sensitivity, execution);
}

template <class Model>
Matrix checked_roll_out(const Model& model, const MatrixView& weights, const MatrixView& starts, Index steps,
                        const MatrixView& process_noise, const MatrixView& inputs,
                        const Execution& execution) {
    const Sizes sizes = check(model);
    const Index paths = starts.rows();
    require(weights.rows() == paths && weights.cols() == model.weight_count() &&
                starts.cols() == sizes.state && steps >= 1,
            "Each path needs weights and a start that fit the model, and at least one step.");
    require(process_noise.size() == 0 ||
                (process_noise.rows() == paths * steps && process_noise.cols() == sizes.process &&
                 process_noise.outerStride() == sizes.process),
            "The process noise must be contiguous, with a row for each path and step.");
    check_inputs(inputs, std::max<Index>(sizes.window, 1) + steps, model.inputs);
    Matrix readings(paths * steps, sizes.measured);
    const auto follow = kernels<ModelKernels<Model>>(execution.simd).roll_out;
    parallel_for(paths, std::max<Index>(2000 / steps, 1), execution,
                 [&](Index first, Index last, const Execution& inner) {
                     for (Index path = first; path < last; ++path) {
                         const double* own_noise =
                             process_noise.size() > 0 ? process_noise.row(path * steps).data() : nullptr;
                         const PathTask task{.weights = weights.row(path).data(),
                                             .start = starts.row(path).data(),
                                             .process_noise = own_noise,
                                             .inputs = inputs.data(),
                                             .steps = steps,
                                             .readings = readings.row(path * steps).data()};
                         follow(model, task, inner);
                     }
                 });
    return readings;
}

class FlowField final : public Field {
public:
    FlowField(FlowModel model, Vector weights)
        : Field(Vector(Vector::Zero(model.dimension())), Vector(Vector::Ones(model.dimension()))),
          model_(std::move(model)),
          weights_(std::move(weights)) {}

    std::unique_ptr<Cursor> cursor() const override {
        return kernels<FlowFieldKernels>().cursor(model_, weights_.data());
    }

private:
    FlowModel model_;
    Vector weights_;
};

}  // namespace

FilterResult filter(const FlowModel& model, const FilterTask& task,
                    const std::optional<Sensitivity>& sensitivity, const Execution& execution) {
    require(task.times.size() == task.measurements.rows(), "A flow needs the time of each row.");
    require_increasing(task.times, "The times");
    return checked_filter(model, task, sensitivity, execution);
}

FilterResult filter(const MapModel& model, const FilterTask& task,
                    const std::optional<Sensitivity>& sensitivity, const Execution& execution) {
    return checked_window_filter(model, task, sensitivity, execution);
}

FilterResult filter(const AutoregressiveModel& model, const FilterTask& task,
                    const std::optional<Sensitivity>& sensitivity, const Execution& execution) {
    return checked_window_filter(model, task, sensitivity, execution);
}

FilterResult filter(const StateSpaceModel& model, const FilterTask& task,
                    const std::optional<Sensitivity>& sensitivity, const Execution& execution) {
    return checked_filter(model, task, sensitivity, execution);
}

Matrix roll_out(const FlowModel& model, MatrixView weights, MatrixView starts, Index steps,
                MatrixView process_noise, const Execution& execution, MatrixView inputs) {
    return checked_roll_out(model, weights, starts, steps, process_noise, inputs, execution);
}

Matrix roll_out(const MapModel& model, MatrixView weights, MatrixView starts, Index steps,
                MatrixView process_noise, const Execution& execution, MatrixView inputs) {
    return checked_roll_out(model, weights, starts, steps, process_noise, inputs, execution);
}

Matrix roll_out(const AutoregressiveModel& model, MatrixView weights, MatrixView starts, Index steps,
                MatrixView process_noise, const Execution& execution, MatrixView inputs) {
    return checked_roll_out(model, weights, starts, steps, process_noise, inputs, execution);
}

Matrix roll_out(const StateSpaceModel& model, MatrixView weights, MatrixView starts, Index steps,
                MatrixView process_noise, const Execution& execution, MatrixView inputs) {
    return checked_roll_out(model, weights, starts, steps, process_noise, inputs, execution);
}

std::shared_ptr<Field> flow_field(FlowModel model, Vector weights) {
    check(model);
    require(model.inputs == 0, "A flow with inputs is no fixed vector field.");
    require(weights.size() == model.weight_count(), "The number of weights does not fit the model.");
    return std::make_shared<FlowField>(std::move(model), std::move(weights));
}

std::optional<Posterior> posterior(MatrixView curvature, VectorView precision, VectorView descent,
                                   const Execution& execution) {
    const Index size = precision.size();
    require(size > 0 && curvature.rows() == size && curvature.cols() == size && descent.size() == size,
            "The sizes of the equations differ.");
    Posterior result;
    result.root = curvature;
    result.root.diagonal() += precision;
    if (!kernels<AlgebraKernels>(execution.simd).invert_factor(result.root.data(), size)) return std::nullopt;
    result.step = result.root.transpose() * (result.root * descent);
    result.variances.setZero(size);
    for (Index i = 0; i < size; ++i)
        result.variances.head(i + 1) += result.root.row(i).head(i + 1).cwiseAbs2().transpose();
    result.log_determinant = -2 * result.root.diagonal().array().log().sum();
    if (!result.step.allFinite()) return std::nullopt;
    return result;
}

}  // namespace phasecast
