// The filter's state is the flow's own. It is carried from row to row, however far apart they lie.
#include "filtering/flow_kernel.hpp"
#include "filtering/model_kernels.hpp"
#include "filtering/state_filter.hpp"

namespace phasecast::PHASECAST_LEVEL {
namespace {

template <int D>
class FlowFilter : public StateFilter<FlowFilter<D>, FlowKernel<D>::capacity> {
    using Base = StateFilter<FlowFilter<D>, FlowKernel<D>::capacity>;
    friend Base;
    using Base::identity, Base::product, Base::row_, Base::slope_, Base::stride_, Base::task_, Base::x_;
    using typename Base::Square;
    using typename Base::State;

public:
    FlowFilter(const FlowModel& model, const FilterTask& task, const Sensitivity* sensitivity)
        : Base(task, sensitivity, model.dimension()), model_(model), dynamics_(model, task.weights.data()) {
        if (task.inputs.size() > 0) dynamics_.set_inputs(x_, task.inputs.data());
        if (sensitivity) index_unknowns(sensitivity->free);
    }

private:
    /// Across a longer gap nothing is known anyway, so this bounds the work.
    static constexpr double longest_interval = 1e4;

    Index size() const { return dynamics_.dimension(); }
    void keep_in_bounds(State& x) const { dynamics_.keep_in_bounds(x); }
    void read(Index, const State& x, double* readings, Square* gradients) {
        dynamics_.read(x, readings, gradients);
    }

    // The unknowns of the velocities come first, and then those of the sensors.
    void index_unknowns(const std::vector<Index>& free) {
        const WeightLayout layout = model_.layout();
        driven_.resize(stride_, -1);
        forcing_.resize(stride_);
        sensor_unknowns_.resize(model_.measured);
        for (Index j = 0; j < std::ssize(free); ++j) {
            const auto [output, term] = layout.locate(free[j]);
            if (output < model_.order()) {
                driven_[j] = static_cast<double>(output);
                place_of_.push_back(static_cast<std::int32_t>(dynamics_.basis().place_of(term)));
            } else {
                sensor_unknowns_[output - model_.order()].emplace_back(
                    j, dynamics_.sensor_basis()->place_of(term));
            }
        }
    }

    void predict(Index row) {
        const double elapsed = std::min(task_.times[row] - task_.times[row - 1], longest_interval);
        dynamics_.aim_inputs(x_, task_.inputs.data() + row * model_.inputs, elapsed);
        const int steps = std::max(static_cast<int>(std::ceil(elapsed * model_.substeps - 1e-6)), 1);
        const double h = elapsed / steps;
        for (int step = 0; step < steps; ++step) {
            Square jacobian;
            dynamics_.step(x_, h, &jacobian);
            // Series for exp(h J), and for the mean of exp(s J) over the step, through which a force acts.
            const Square spread = product(
                jacobian, product(jacobian, product(jacobian, identity(), h / 4, 1), h / 3, 1), h / 2, 1);
            const Square tangent = product(jacobian, spread, h, 1);
            this->propagate(tangent, h);
            if (stride_ > 0) propagate_slope(tangent, spread, h);
        }
    }

    void propagate_slope(const Square& tangent, const Square& spread, double h) {
        const double* values = dynamics_.mean_values();
        for (std::size_t j = 0; j < place_of_.size(); ++j) forcing_[j] = h * values[place_of_[j]];
        for (Index j = 0; j < stride_; j += lanes) {
            Batch sums[FlowKernel<D>::capacity];
            for (Index i = 0; i < size(); ++i) sums[i] = Batch(0.0);
            for (Index k = 0; k < size(); ++k) {
                const Batch old = load(&slope_[k * stride_ + j]);
                const Batch force = xsimd::select(load(&driven_[j]) == static_cast<double>(k),
                                                  load(&forcing_[j]), Batch(0.0));
                for (Index i = 0; i < size(); ++i)
                    sums[i] = xsimd::fma(Batch(tangent[i][k]), old,
                                         xsimd::fma(Batch(spread[i][k]), force, sums[i]));
            }
            for (Index i = 0; i < size(); ++i) sums[i].store_unaligned(&slope_[i * stride_ + j]);
        }
    }

    void differentiate_reading(Index sensor, const State& gradient) {
        if (dynamics_.sensor_basis()) {
            combine_rows(gradient.data(), slope_.data(), size(), stride_, row_.data());
            for (const auto& [unknown, place] : sensor_unknowns_[sensor])
                row_[unknown] += dynamics_.sensor_basis()->values()[place];
        } else {
            std::copy_n(&slope_[sensor * stride_], stride_, row_.begin());
        }
    }

    const FlowModel& model_;
    FlowKernel<D> dynamics_;
    Array driven_, forcing_;
    std::vector<std::int32_t> place_of_;
    std::vector<std::vector<std::pair<Index, Index>>> sensor_unknowns_;
};

template <int D>
class FlowCursor final : public Field::Cursor {
public:
    FlowCursor(const FlowModel& model, const double* weights) : dynamics_(model, weights) {}

    void evaluate(const StateBatch& batch) override {
        typename FlowKernel<D>::State x{};
        for (Index i = 0; i < batch.count; ++i) {
            for (Index k = 0; k < dynamics_.dimension(); ++k) x[k] = batch.states[k * batch.stride + i];
            const auto velocity = dynamics_.velocity(x);
            for (Index k = 0; k < dynamics_.dimension(); ++k)
                batch.velocities[k * batch.stride + i] = velocity[k];
        }
    }

private:
    FlowKernel<D> dynamics_;
};

template <class Work>
auto in_dimension(const FlowModel& model, Work work) {
    return with_size_among<3, 4, 5, 6>(model.dimension(), work);
}

FilterResult run_filter(const FlowModel& model, const FilterTask& task, const Sensitivity* sensitivity,
                        const Execution& execution) {
    return in_dimension(model,
                        [&]<int D>() { return FlowFilter<D>(model, task, sensitivity).run(execution); });
}

void follow(const FlowModel& model, const PathTask& task, const Execution& execution) {
    in_dimension(model, [&]<int D>() {
        FlowKernel<D> dynamics(model, task.weights);
        typename FlowKernel<D>::State x{};
        std::copy_n(task.start, model.order(), x.begin());
        dynamics.set_inputs(x, task.inputs);
        const double* noise = task.process_noise;
        for (Index step = 0; step < task.steps; ++step) {
            if (step % 4096 == 4095)
                execution.report(static_cast<double>(step) / static_cast<double>(task.steps));
            dynamics.aim_inputs(x, task.inputs + (step + 1) * model.inputs, 1);
            for (int part = 0; part < model.substeps; ++part) dynamics.step(x, 1.0 / model.substeps);
            for (Index k = 0; noise && k < model.order(); ++k) x[k] += *noise++;
            dynamics.read(x, task.readings + step * model.measured);
        }
    });
}

std::unique_ptr<Field::Cursor> make_cursor(const FlowModel& model, const double* weights) {
    return in_dimension(model, [&]<int D>() -> std::unique_ptr<Field::Cursor> {
        return std::make_unique<FlowCursor<D>>(model, weights);
    });
}

}  // namespace
}  // namespace phasecast::PHASECAST_LEVEL

namespace phasecast {

template <>
const ModelKernels<FlowModel>& kernels_at<ModelKernels<FlowModel>, Simd::PHASECAST_LEVEL>() {
    static constexpr ModelKernels<FlowModel> table{PHASECAST_LEVEL::run_filter, PHASECAST_LEVEL::follow};
    return table;
}

template <>
const FlowFieldKernels& kernels_at<FlowFieldKernels, Simd::PHASECAST_LEVEL>() {
    static constexpr FlowFieldKernels table{PHASECAST_LEVEL::make_cursor};
    return table;
}

}  // namespace phasecast
