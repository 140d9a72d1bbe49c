// The filter's state is the window of noise-free values. Each variable in turn is predicted and measured.
#include <algorithm>

#include "filtering/innovations.hpp"
#include "filtering/model_kernels.hpp"
#include "filtering/window_outputs.hpp"

namespace phasecast::PHASECAST_LEVEL {
namespace {

template <class Output, class Model>
std::vector<Output> outputs_of(const Model& model, const double* weights) {
    const WeightLayout layout = model.layout();
    std::vector<Output> outputs;
    for (Index variable = 0; variable < model.variables(); ++variable)
        outputs.emplace_back(model, variable, weights + layout.first(variable));
    return outputs;
}

template <class Model>
double within_bounds(const Model& model, Index variable, double value) {
    return std::min(std::max(model.low[variable], value), model.high[variable]);
}

// With room for the last window to be read in whole registers.
Array with_spare_lanes(const double* values, Index count) {
    Array result(count + lanes);
    std::copy_n(values, count, result.begin());
    return result;
}

// Everything is kept in a ring: a new value takes the slot of the oldest.
template <class Output, class Model>
class WindowFilter {
public:
    WindowFilter(const Model& model, const FilterTask& task, const Sensitivity* sensitivity)
        : model_(model),
          task_(task),
          layout_(model.layout()),
          outputs_(outputs_of<Output>(model, task.weights.data())),
          innovations_(std::ssize(outputs_), sensitivity),
          size_(model.window()),
          width_(padded(size_)),
          stride_(innovations_.stride()),
          inputs_(with_spare_lanes(task.inputs.data(), task.inputs.size())),
          values_(width_),
          in_order_(width_),
          gradient_(width_),
          column_(width_),
          share_(width_),
          covariance_(size_ * width_),
          gains_(stride_ > 0 ? size_ * width_ : 0),
          rows_(size_ * stride_),
          row_(stride_) {
        for (Index slot = 0; slot < size_; ++slot)
            values_[slot] = task.start[slot], covariance_[slot * width_ + slot] = task.start_variance[slot];
    }

    FilterResult run(const Execution& execution) {
        const Index variables = std::ssize(outputs_), count = task_.measurements.size();
        Matrix signal(task_.smooth ? task_.measurements.rows() : 0, variables);
        for (Index i = 0; i < count; ++i) {
            if (i % 256 == 255) execution.report(static_cast<double>(i) / static_cast<double>(count));
            const Index slot = i % size_, variable = i % variables;
            // A value that leaves the window has been corrected by all the measurements that bear on it.
            if (task_.smooth && i >= size_) signal.data()[i - size_] = values_[slot];
            predict(slot, variable, &inputs_[i / variables * model_.inputs]);
            if (stride_ > 0) carry_derivatives(slot, variable);
            correct(slot, variable, task_.measurements.data()[i], i >= task_.burn_in * variables);
        }
        for (Index i = std::max<Index>(count - size_, 0); task_.smooth && i < count; ++i)
            signal.data()[i] = values_[i % size_];
        FilterResult result = finish(count % size_);
        result.signal = std::move(signal);
        return result;
    }

private:
    void predict(Index slot, Index variable, const double* inputs) {
        std::rotate_copy(values_.begin(), values_.begin() + slot, values_.begin() + size_, in_order_.begin());
        values_[slot] = within_bounds(model_, variable, outputs_[variable].predict(in_order_.data(), inputs));
        outputs_[variable].differentiate(in_order_.data());
        std::rotate_copy(in_order_.begin(), in_order_.begin() + (size_ - slot), in_order_.begin() + size_,
                         gradient_.begin());
        combine_rows(gradient_.data(), covariance_.data(), size_, width_, column_.data());
        const double variance =
            std::max(dot(column_.data(), gradient_.data(), width_), 0.0) + task_.process_variance[variable];
        // No value is less known than by the spread of the data.
        if (!(variance < hopeless_variance)) std::ranges::fill(column_, 0), std::ranges::fill(gradient_, 0);
        column_[slot] = variance < hopeless_variance ? variance : 1;
    }

    // The derivative of the value in slot j is rows[j] minus gains[j][s] * rows[s] for each later correction
    // s. Folding that into the factors spares an update of every row at every step.
    void carry_derivatives(Index slot, Index variable) {
        combine_rows(gradient_.data(), gains_.data(), size_, width_, share_.data());
        for (Index s = 0; s < width_; ++s) share_[s] = gradient_[s] - share_[s];
        combine_rows(share_.data(), rows_.data(), size_, stride_, row_.data());
        outputs_[variable].add_weight_gradient(&row_[layout_.first(variable)]);
        std::ranges::copy(row_, &rows_[slot * stride_]);
        std::fill_n(&gains_[slot * width_], width_, 0);
    }

    void correct(Index slot, Index variable, double measurement, bool counts) {
        const double error = measurement - values_[slot],
                     expected = column_[slot] + task_.noise_variance[variable];
        double precision = 0;
        if (!std::isnan(error)) {
            double variance = innovations_.score(variable, error, expected, counts);
            if (innovations_.has_lost_track(variable, error, expected))
                column_[slot] += error * error, variance = expected + error * error;
            precision = 1 / variance;
            add_scaled(values_.data(), error * precision, column_.data(), width_);
            if (stride_ > 0 && counts) innovations_.add_row(variable, row_.data(), error, variance);
        }
        // Subtracting u u^T keeps the covariance symmetric to the bit, so rounding cannot grow in it.
        const double root = std::sqrt(precision), kept = 1 - column_[slot] * precision;
        for (Index s = 0; s < width_; ++s) share_[s] = root * column_[s];
        for (Index s = 0; s < size_; ++s)
            add_scaled(&covariance_[s * width_], -share_[s], share_.data(), width_);
        for (Index s = 0; s < size_; ++s)
            covariance_[s * width_ + slot] = covariance_[slot * width_ + s] = kept * column_[s];
        for (Index s = 0; stride_ > 0 && s < size_; ++s) gains_[s * width_ + slot] = precision * column_[s];
    }

    // Unrolls the ring, oldest first.
    FilterResult finish(Index oldest) {
        const auto slot_of = [&](Index i) { return (oldest + i) % size_; };
        Array slope(size_ * stride_);
        for (Index i = 0; stride_ > 0 && i < size_; ++i) {
            for (Index s = 0; s < size_; ++s) share_[s] = (s == slot_of(i)) - gains_[slot_of(i) * width_ + s];
            combine_rows(share_.data(), rows_.data(), size_, stride_, &slope[i * stride_]);
        }
        FilterResult result = innovations_.finish(slope.data(), size_);
        result.state.resize(size_);
        result.covariance.resize(size_, size_);
        for (Index i = 0; i < size_; ++i) {
            result.state[i] = values_[slot_of(i)];
            for (Index j = 0; j < size_; ++j)
                result.covariance(i, j) = covariance_[slot_of(i) * width_ + slot_of(j)];
        }
        return result;
    }

    const Model& model_;
    const FilterTask& task_;
    WeightLayout layout_;
    std::vector<Output> outputs_;
    Innovations innovations_;
    Index size_, width_, stride_;
    Array inputs_, values_, in_order_, gradient_, column_, share_, covariance_, gains_, rows_, row_;
};

template <class Output, class Model>
FilterResult run_filter(const Model& model, const FilterTask& task, const Sensitivity* sensitivity,
                        const Execution& execution) {
    return WindowFilter<Output, Model>(model, task, sensitivity).run(execution);
}

template <class Output, class Model>
void follow(const Model& model, const PathTask& task, const Execution& execution) {
    std::vector<Output> outputs = outputs_of<Output>(model, task.weights);
    const Index variables = std::ssize(outputs), count = task.steps * variables;
    const Array inputs = with_spare_lanes(task.inputs, input_window(model) + (task.steps - 1) * model.inputs);
    Array path(task.start, task.start + model.window());
    path.resize(padded(model.window()) + count);
    for (Index i = 0; i < count; ++i) {
        if (i % 4096 == 4095) execution.report(static_cast<double>(i) / static_cast<double>(count));
        const double value = outputs[i % variables].predict(&path[i], &inputs[i / variables * model.inputs]) +
                             (task.process_noise ? task.process_noise[i] : 0);
        task.readings[i] = path[model.window() + i] = within_bounds(model, i % variables, value);
    }
}

template <class Output, class Model>
constexpr ModelKernels<Model> table{run_filter<Output, Model>, follow<Output, Model>};

}  // namespace
}  // namespace phasecast::PHASECAST_LEVEL

namespace phasecast {

template <>
const ModelKernels<MapModel>& kernels_at<ModelKernels<MapModel>, Simd::PHASECAST_LEVEL>() {
    return PHASECAST_LEVEL::table<PHASECAST_LEVEL::MapOutputKernel, MapModel>;
}

template <>
const ModelKernels<AutoregressiveModel>&
kernels_at<ModelKernels<AutoregressiveModel>, Simd::PHASECAST_LEVEL>() {
    return PHASECAST_LEVEL::table<PHASECAST_LEVEL::AutoregressiveKernel, AutoregressiveModel>;
}

}  // namespace phasecast
