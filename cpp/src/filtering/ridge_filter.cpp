// The filter and the roll-out of a state-space model, which takes one step from each row to the next.
#include "filtering/model_kernels.hpp"
#include "filtering/ridge_kernel.hpp"
#include "filtering/state_filter.hpp"

namespace phasecast::PHASECAST_LEVEL {
namespace {

template <int D>
class RidgeFilter : public StateFilter<RidgeFilter<D>, RidgeKernel<D>::capacity, StateSpaceModel::max_order> {
    using Base = StateFilter<RidgeFilter<D>, RidgeKernel<D>::capacity, StateSpaceModel::max_order>;
    friend Base;
    using Base::row_, Base::slope_, Base::stride_, Base::task_, Base::x_;
    using typename Base::Gradients;
    using typename Base::Square;
    using typename Base::State;

public:
    RidgeFilter(const StateSpaceModel& model, const FilterTask& task, const Sensitivity* sensitivity)
        : Base(task, sensitivity, model.order),
          model_(model),
          dynamics_(model, task.weights.data()),
          forcing_(stride_) {
        if (sensitivity) index_unknowns(sensitivity->free);
    }

private:
    Index size() const { return dynamics_.order(); }
    void keep_in_bounds(State& x) const { dynamics_.keep_in_bounds(x); }
    void evaluate(Index row, const State& x) {
        dynamics_.evaluate(x, task_.inputs.data() + row * model_.inputs);
    }

    // An output's own derivative by an unknown is a route, which is fixed, times a forcing, which all share.
    void index_unknowns(const std::vector<Index>& free) {
        const WeightLayout layout = model_.layout();
        const Index outputs = model_.order + model_.measured;
        routes_.resize(outputs * stride_);
        for (Index j = 0; j < std::ssize(free); ++j) {
            const auto [output, term] = layout.locate(free[j]);
            term_of_.push_back(static_cast<std::int32_t>(term));
            if (output < outputs) {
                routes_[output * stride_ + j] = 1;
                continue;
            }
            ridge_of_.push_back(static_cast<std::int32_t>(output - outputs));
            for (Index i = 0; i < outputs; ++i)
                routes_[i * stride_ + j] = dynamics_.weight_of_ridge(i, output - outputs);
        }
    }

    void gather_forcing() {
        const double *terms = dynamics_.terms(), *bends = dynamics_.bends();
        const std::size_t plain = term_of_.size() - ridge_of_.size();
        for (std::size_t j = 0; j < plain; ++j) forcing_[j] = terms[term_of_[j]];
        for (std::size_t j = plain; j < term_of_.size(); ++j)
            forcing_[j] = terms[term_of_[j]] * bends[ridge_of_[j - plain]];
    }

    void predict(Index row) {
        // In a free run the state is still where it was read.
        if (!was_running_free_) evaluate(row - 1, x_);
        if (!was_running_free_ && stride_ > 0) gather_forcing();
        was_running_free_ = this->runs_free();
        if (was_running_free_ && stride_ == 0) return dynamics_.step(x_);
        Square tangent;
        for (Index i = 0; i < size(); ++i) dynamics_.gradient(i, tangent[i]), tangent[i][i] += 1;
        dynamics_.step(x_);
        this->propagate(tangent, 1);
        for (Index j = 0; j < stride_; j += lanes) {
            Batch old[RidgeKernel<D>::capacity];
            for (Index k = 0; k < size(); ++k) old[k] = load(&slope_[k * stride_ + j]);
            const Batch force = load(&forcing_[j]);
            for (Index i = 0; i < size(); ++i) {
                Batch sum = load(&routes_[i * stride_ + j]) * force;
                for (Index k = 0; k < size(); ++k) sum = xsimd::fma(Batch(tangent[i][k]), old[k], sum);
                sum.store_unaligned(&slope_[i * stride_ + j]);
            }
        }
    }

    void read(Index row, const State& x, double* readings, Gradients* gradients) {
        evaluate(row, x);
        if (gradients && stride_ > 0) gather_forcing();
        for (Index i = 0; i < model_.measured; ++i) {
            readings[i] = dynamics_.value(size() + i);
            if (gradients) dynamics_.gradient(size() + i, (*gradients)[i]);
        }
    }

    void differentiate_reading(Index sensor, const State& gradient) {
        for (Index j = 0; j < stride_; j += lanes) {
            Batch sum = load(&routes_[(size() + sensor) * stride_ + j]) * load(&forcing_[j]);
            for (Index k = 0; k < size(); ++k)
                sum = xsimd::fma(Batch(gradient[k]), load(&slope_[k * stride_ + j]), sum);
            sum.store_unaligned(&row_[j]);
        }
    }

    const StateSpaceModel& model_;
    RidgeKernel<D> dynamics_;
    bool was_running_free_ = false;
    Array routes_, forcing_;
    /// For each unknown; and for each of the last ones, which are the ridge functions' own.
    std::vector<std::int32_t> term_of_, ridge_of_;
};

template <class Work>
auto in_order(const StateSpaceModel& model, Work work) {
    return with_size_among<2, 3, 4, 5, 6, 8>(model.order, work);
}

FilterResult run_filter(const StateSpaceModel& model, const FilterTask& task, const Sensitivity* sensitivity,
                        const Execution& execution) {
    return in_order(model, [&]<int D>() { return RidgeFilter<D>(model, task, sensitivity).run(execution); });
}

void follow(const StateSpaceModel& model, const PathTask& task, const Execution& execution) {
    in_order(model, [&]<int D>() {
        RidgeKernel<D> dynamics(model, task.weights);
        typename RidgeKernel<D>::State x{};
        std::copy_n(task.start, model.order, x.begin());
        dynamics.evaluate(x, task.inputs);
        const double* noise = task.process_noise;
        double* reading = task.readings;
        for (Index step = 0; step < task.steps; ++step) {
            if (step % 4096 == 4095)
                execution.report(static_cast<double>(step) / static_cast<double>(task.steps));
            dynamics.step(x);
            for (Index k = 0; noise && k < dynamics.order(); ++k) x[k] += *noise++;
            dynamics.evaluate(x, task.inputs + (step + 1) * model.inputs);
            for (Index i = 0; i < model.measured; ++i) *reading++ = dynamics.value(dynamics.order() + i);
        }
    });
}

}  // namespace
}  // namespace phasecast::PHASECAST_LEVEL

namespace phasecast {

template <>
const ModelKernels<StateSpaceModel>& kernels_at<ModelKernels<StateSpaceModel>, Simd::PHASECAST_LEVEL>() {
    static constexpr ModelKernels<StateSpaceModel> table{PHASECAST_LEVEL::run_filter,
                                                         PHASECAST_LEVEL::follow};
    return table;
}

}  // namespace phasecast
