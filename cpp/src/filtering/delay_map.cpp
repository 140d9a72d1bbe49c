// The filter's state is the window of noise-free values. Each variable in turn is predicted and measured.
#include <algorithm>

#include "filtering/innovations.hpp"
#include "filtering/kernels.hpp"

namespace phasecast::PHASECAST_LEVEL {
namespace {

class Output {
public:
    Output(const MapOutput& output, const double* weights)
        : components_(output.projection.rows()),
          window_(padded(output.projection.cols())),
          count_(output.weight_count()),
          radial_(output.gaussians),
          projection_(components_ * window_),
          weights_(weights, weights + count_),
          pull_(components_) {
        for (Index j = 0; j < components_; ++j) {
            std::copy_n(output.projection.data() + j * output.projection.cols(), output.projection.cols(),
                        &projection_[j * window_]);
        }
        weights_.resize(components_ + 1 + radial_.size());
        features_.resize(weights_.size());
        features_[components_] = 1;
    }

    Index weight_count() const { return count_; }
    /// Those of the last prediction.
    const double* features() const { return features_.data(); }

    double predict(const double* window) {
        double value = weights_[components_];
        for (Index j = 0; j < components_; ++j) {
            features_[j] = dot(&projection_[j * window_], window, window_);
            value += weights_[j] * features_[j];
        }
        radial_.evaluate(features_.data(), components_, radial_part(features_));
        return value + dot(radial_part(weights_), radial_part(features_), radial_.size());
    }

    /// The gradient of the last prediction with respect to the window.
    void differentiate(double* gradient) {
        for (Index j = 0; j < components_; ++j) {
            pull_[j] = weights_[j] +
                       radial_.slope(features_.data(), j, radial_part(features_), radial_part(weights_));
        }
        combine_rows(pull_.data(), projection_.data(), components_, window_, gradient);
    }

private:
    double* radial_part(Array& values) const { return values.data() + components_ + 1; }

    Index components_, window_, count_;
    RadialFunctions radial_;
    Array projection_, weights_, features_, pull_;
};

std::vector<Output> outputs_of(const MapModel& model, const double* weights) {
    std::vector<Output> outputs;
    for (const MapOutput& output : model.outputs)
        weights += outputs.emplace_back(output, weights).weight_count();
    return outputs;
}

double within_bounds(const MapModel& model, Index variable, double value) {
    return std::min(std::max(model.low[variable], value), model.high[variable]);
}

// Everything is kept in a ring: a new value takes the slot of the oldest.
class MapFilter {
public:
    MapFilter(const MapModel& model, const FilterTask& task, const Sensitivity* sensitivity)
        : model_(model),
          task_(task),
          outputs_(outputs_of(model, task.weights.data())),
          innovations_(std::ssize(outputs_), sensitivity),
          size_(model.window()),
          width_(padded(size_)),
          stride_(innovations_.stride()),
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
        for (Index i = 0, first_weight = 0; i < count; ++i) {
            if (i % 256 == 255) execution.report(static_cast<double>(i) / static_cast<double>(count));
            const Index slot = i % size_, variable = i % variables;
            // A value that leaves the window has been corrected by all the measurements that bear on it.
            if (task_.smooth && i >= size_) signal.data()[i - size_] = values_[slot];
            if (variable == 0) first_weight = 0;
            predict(slot, variable);
            if (stride_ > 0) carry_derivatives(slot, outputs_[variable], first_weight);
            correct(slot, variable, task_.measurements.data()[i], i >= task_.settling * variables);
            first_weight += outputs_[variable].weight_count();
        }
        for (Index i = std::max<Index>(count - size_, 0); task_.smooth && i < count; ++i)
            signal.data()[i] = values_[i % size_];
        FilterResult result = finish(count % size_);
        result.signal = std::move(signal);
        return result;
    }

private:
    void predict(Index slot, Index variable) {
        std::rotate_copy(values_.begin(), values_.begin() + slot, values_.begin() + size_, in_order_.begin());
        values_[slot] = within_bounds(model_, variable, outputs_[variable].predict(in_order_.data()));
        outputs_[variable].differentiate(in_order_.data());
        std::rotate_copy(in_order_.begin(), in_order_.begin() + (size_ - slot), in_order_.begin() + size_,
                         gradient_.begin());
        combine_rows(gradient_.data(), covariance_.data(), size_, width_, column_.data());
        const double variance =
            std::max(dot(column_.data(), gradient_.data(), width_), 0.0) + task_.model_error[variable];
        // No value is less known than by the spread of the data. Past that, the linearisation says nothing.
        if (!(variance < 10)) std::ranges::fill(column_, 0), std::ranges::fill(gradient_, 0);
        column_[slot] = variance < 10 ? variance : 1;
    }

    // The derivative of the value in slot j is rows[j] minus gains[j][s] * rows[s] for each later correction
    // s. Folding that into the factors spares an update of every row at every step.
    void carry_derivatives(Index slot, const Output& output, Index first_weight) {
        combine_rows(gradient_.data(), gains_.data(), size_, width_, share_.data());
        for (Index s = 0; s < width_; ++s) share_[s] = gradient_[s] - share_[s];
        combine_rows(share_.data(), rows_.data(), size_, stride_, row_.data());
        for (Index j = 0; j < output.weight_count(); ++j) row_[first_weight + j] += output.features()[j];
        std::ranges::copy(row_, &rows_[slot * stride_]);
        std::fill_n(&gains_[slot * width_], width_, 0);
    }

    void correct(Index slot, Index variable, double measurement, bool counts) {
        const double error = measurement - values_[slot], expected = column_[slot] + task_.noise[variable];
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

    const MapModel& model_;
    const FilterTask& task_;
    std::vector<Output> outputs_;
    Innovations innovations_;
    Index size_, width_, stride_;
    Array values_, in_order_, gradient_, column_, share_, covariance_, gains_, rows_, row_;
};

FilterResult run_filter(const MapModel& model, const FilterTask& task, const Sensitivity* sensitivity,
                        const Execution& execution) {
    return MapFilter(model, task, sensitivity).run(execution);
}

void follow(const MapModel& model, const double* weights, const double* start, Index steps,
            const double* kicks, double* readings, const Execution& execution) {
    std::vector<Output> outputs = outputs_of(model, weights);
    const Index variables = std::ssize(outputs), count = steps * variables;
    Array path(start, start + model.window());
    path.resize(padded(model.window()) + count);
    for (Index i = 0; i < count; ++i) {
        if (i % 4096 == 4095) execution.report(static_cast<double>(i) / static_cast<double>(count));
        const double value = outputs[i % variables].predict(&path[i]) + (kicks ? kicks[i] : 0);
        readings[i] = path[model.window() + i] = within_bounds(model, i % variables, value);
    }
}

}  // namespace
}  // namespace phasecast::PHASECAST_LEVEL

template <>
const phasecast::ModelKernels<phasecast::MapModel>&
phasecast::kernels_at<phasecast::ModelKernels<phasecast::MapModel>, phasecast::Simd::PHASECAST_LEVEL>() {
    static constexpr ModelKernels<MapModel> table{PHASECAST_LEVEL::run_filter, PHASECAST_LEVEL::follow};
    return table;
}
