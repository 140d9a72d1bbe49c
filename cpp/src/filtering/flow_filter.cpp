// The filter's state is the flow's own. It is carried from row to row, however far apart they lie.
#include "filtering/flow_kernel.hpp"
#include "filtering/innovations.hpp"
#include "filtering/model_kernels.hpp"

namespace phasecast::PHASECAST_LEVEL {
namespace {

template <int D>
class FlowFilter {
public:
    FlowFilter(const FlowModel& model, const FilterTask& task, const Sensitivity* sensitivity)
        : model_(model),
          task_(task),
          dynamics_(model, task.weights.data()),
          innovations_(model.measured, sensitivity),
          stride_(innovations_.stride()),
          slope_(size() * stride_),
          row_(stride_ + lanes) {
        for (Index i = 0; i < size(); ++i) x_[i] = task.start[i], covariance_[i][i] = task.start_variance[i];
        if (sensitivity) index_unknowns(sensitivity->free);
    }

    FilterResult run(const Execution& execution) {
        const Index rows = task_.measurements.rows();
        for (Index row = 0; row < rows; ++row) {
            if (row % 256 == 255) execution.report(static_cast<double>(row) / static_cast<double>(rows));
            if (task_.smooth) footprint_ = {}, footprint_.tangent = identity();
            if (row > 0) predict(task_.times[row] - task_.times[row - 1]);
            correct(row);
            if (task_.smooth) leave_footprint();
        }
        FilterResult result = innovations_.finish(slope_.data(), size());
        result.state.resize(size());
        result.covariance.resize(size(), size());
        for (Index i = 0; i < size(); ++i) {
            result.state[i] = x_[i];
            std::copy_n(covariance_[i].begin(), size(), result.covariance.data() + i * size());
        }
        if (task_.smooth) smooth_backwards(result.signal);
        return result;
    }

private:
    using State = typename FlowKernel<D>::State;
    using Square = typename FlowKernel<D>::Square;

    /// Across a longer gap nothing is known anyway, so this bounds the work.
    static constexpr double longest_interval = 1e4;
    /// A costate with this squared size has crossed a place where the filter lost track.
    static constexpr double runaway_costate = 1e40;

    // What the backward pass needs of one row.
    struct Footprint {
        State x, pull;
        Square tangent, covariance, gradients, gains;
    };

    Index size() const { return dynamics_.dimension(); }

    Square identity() const {
        Square result{};
        for (Index i = 0; i < size(); ++i) result[i][i] = 1;
        return result;
    }

    double inner(const State& a, const State& b) const {
        double sum = 0;
        for (Index k = 0; k < size(); ++k) sum += a[k] * b[k];
        return sum;
    }

    // diagonal * I + factor * a * b.
    Square product(const Square& a, const Square& b, double factor = 1, double diagonal = 0) const {
        Square result;
        for (Index i = 0; i < size(); ++i) {
            for (Index j = 0; j < size(); ++j) result[i][j] = i == j ? diagonal : 0;
            for (Index k = 0; k < size(); ++k) {
                for (Index j = 0; j < size(); ++j) result[i][j] += factor * a[i][k] * b[k][j];
            }
        }
        return result;
    }

    // The unknowns of the velocities come first, and then those of the sensors.
    void index_unknowns(const std::vector<Index>& free) {
        const WeightLayout layout = model_.layout();
        driven_.resize(stride_, -1);
        forcing_.resize(stride_);
        sensor_unknowns_.resize(model_.measured);
        for (Index j = 0; j < std::ssize(free); ++j) {
            const auto [output, term] = layout.locate(free[j]);
            if (output < size()) {
                driven_[j] = static_cast<double>(output);
                place_of_.push_back(static_cast<std::int32_t>(dynamics_.basis().place_of(term)));
            } else {
                sensor_unknowns_[output - size()].emplace_back(j, dynamics_.sensor_basis()->place_of(term));
            }
        }
    }

    void predict(double interval) {
        const double elapsed = std::min(interval, longest_interval);
        const int steps = std::max(static_cast<int>(std::ceil(elapsed * model_.substeps - 1e-6)), 1);
        const double h = elapsed / steps;
        for (int step = 0; step < steps; ++step) {
            Square jacobian;
            dynamics_.step(x_, h, &jacobian);
            // Series for exp(h J), and for the mean of exp(s J) over the step, through which a force acts.
            const Square spread = product(
                jacobian, product(jacobian, product(jacobian, identity(), h / 4, 1), h / 3, 1), h / 2, 1);
            const Square tangent = product(jacobian, spread, h, 1);
            propagate_covariance(tangent, h);
            if (stride_ > 0) propagate_slope(tangent, spread, h);
            if (task_.smooth) footprint_.tangent = product(tangent, footprint_.tangent);
        }
    }

    // One triangle is computed and mirrored: it is asymmetry that lets rounding grow into negative variances.
    void propagate_covariance(const Square& tangent, double h) {
        const Square half = product(tangent, covariance_);
        double largest = 0;
        for (Index i = 0; i < size(); ++i) {
            for (Index j = 0; j <= i; ++j) covariance_[i][j] = covariance_[j][i] = inner(half[i], tangent[j]);
            covariance_[i][i] = std::max(covariance_[i][i], 0.0) + h * task_.process_variance[i];
            largest = std::max(largest, covariance_[i][i]);
        }
        // No state is less known than by the size of the attractor.
        if (largest > hopeless_variance) {
            covariance_ = identity();
            std::ranges::fill(slope_, 0);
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

    // The measurements are taken in one at a time, with the sensors linearised about the prediction.
    void correct(Index row) {
        State readings, moved{};
        Square gradients;
        dynamics_.read(x_, readings.data(), &gradients);
        for (Index i = 0; i < model_.measured; ++i) {
            const double error = task_.measurements(row, i) - readings[i] - inner(gradients[i], moved);
            if (std::isnan(error)) continue;
            State column{};
            const auto variance_of_error = [&] {
                for (Index k = 0; k < size(); ++k) column[k] = inner(covariance_[k], gradients[i]);
                return std::max(inner(column, gradients[i]), 0.0) + task_.noise_variance[i];
            };
            const double expected = variance_of_error();
            double variance = innovations_.score(i, error, expected, row >= task_.burn_in);
            if (innovations_.has_lost_track(i, error, expected)) {
                for (Index k = 0; k < size(); ++k) covariance_[k][k] += std::min(error * error, 1.0);
                variance = variance_of_error();
            }
            State gain{};
            for (Index k = 0; k < size(); ++k) {
                gain[k] = column[k] / variance;
                moved[k] += gain[k] * error;
                for (Index j = 0; j <= k; ++j) covariance_[j][k] = covariance_[k][j] -= gain[k] * column[j];
            }
            if (stride_ > 0) correct_slope(i, gradients[i], gain);
            if (stride_ > 0 && row >= task_.burn_in) innovations_.add_row(i, row_.data(), error, variance);
            if (task_.smooth)
                footprint_.gradients[i] = gradients[i], footprint_.gains[i] = gain,
                footprint_.pull[i] = error / variance;
        }
        for (Index k = 0; k < size(); ++k) x_[k] += moved[k];
        dynamics_.keep_in_bounds(x_);
    }

    void correct_slope(Index sensor, const State& gradient, const State& gain) {
        if (dynamics_.sensor_basis()) {
            combine_rows(gradient.data(), slope_.data(), size(), stride_, row_.data());
            for (const auto& [unknown, place] : sensor_unknowns_[sensor])
                row_[unknown] += dynamics_.sensor_basis()->values()[place];
        } else {
            std::copy_n(&slope_[sensor * stride_], stride_, row_.begin());
        }
        for (Index k = 0; k < size(); ++k) add_scaled(&slope_[k * stride_], -gain[k], row_.data(), stride_);
    }

    template <class Visit>
    void for_each_vector(Visit visit) {
        visit(footprint_.x), visit(footprint_.pull);
        for (Square* square :
             {&footprint_.tangent, &footprint_.covariance, &footprint_.gradients, &footprint_.gains}) {
            for (Index i = 0; i < size(); ++i) visit((*square)[i]);
        }
    }

    // A footprint has room for the largest dimension, so only the part in use is kept.
    void leave_footprint() {
        footprint_.x = x_, footprint_.covariance = covariance_;
        for_each_vector(
            [&](State& vector) { trail_.insert(trail_.end(), vector.begin(), vector.begin() + size()); });
    }

    // The Bryson–Frazier smoother, which inverts nothing.
    void smooth_backwards(Matrix& signal) {
        signal.resize(task_.measurements.rows(), model_.measured);
        State costate{};
        for (Index row = signal.rows() - 1; row >= 0; --row) {
            const double* next = trail_.data() + row * std::ssize(trail_) / signal.rows();
            for_each_vector(
                [&](State& vector) { std::copy_n(next, size(), vector.begin()), next += size(); });
            const Footprint& at = footprint_;
            State x = at.x, earlier{};
            for (Index k = 0; k < size(); ++k) x[k] += inner(at.covariance[k], costate);
            dynamics_.keep_in_bounds(x);
            dynamics_.read(x, signal.data() + row * model_.measured);
            for (Index i = model_.measured - 1; i >= 0; --i) {
                const double pull = at.pull[i] - inner(at.gains[i], costate);
                for (Index k = 0; k < size(); ++k) costate[k] += pull * at.gradients[i][k];
            }
            for (Index i = 0; i < size(); ++i) {
                for (Index k = 0; k < size(); ++k) earlier[k] += at.tangent[i][k] * costate[i];
            }
            costate = inner(earlier, earlier) < runaway_costate ? earlier : State{};
        }
    }

    const FlowModel& model_;
    const FilterTask& task_;
    FlowKernel<D> dynamics_;
    Innovations innovations_;
    State x_{};
    Square covariance_{};
    Index stride_;
    Array slope_, row_, driven_, forcing_;
    std::vector<std::int32_t> place_of_;
    std::vector<std::vector<std::pair<Index, Index>>> sensor_unknowns_;
    Footprint footprint_{};
    std::vector<double> trail_;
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

// The usual dimensions get loops of a fixed length.
template <class Work>
auto in_dimension(const FlowModel& model, Work work) {
    switch (model.dimension()) {
        case 3:
            return work.template operator()<3>();
        case 4:
            return work.template operator()<4>();
        case 5:
            return work.template operator()<5>();
        case 6:
            return work.template operator()<6>();
        default:
            return work.template operator()<0>();
    }
}

FilterResult run_filter(const FlowModel& model, const FilterTask& task, const Sensitivity* sensitivity,
                        const Execution& execution) {
    return in_dimension(model,
                        [&]<int D>() { return FlowFilter<D>(model, task, sensitivity).run(execution); });
}

void follow(const FlowModel& model, const double* weights, const double* start, Index steps,
            const double* process_noise, double* readings, const Execution& execution) {
    in_dimension(model, [&]<int D>() {
        FlowKernel<D> dynamics(model, weights);
        typename FlowKernel<D>::State x{};
        std::copy_n(start, dynamics.dimension(), x.begin());
        for (Index step = 0; step < steps; ++step) {
            if (step % 4096 == 4095) execution.report(static_cast<double>(step) / static_cast<double>(steps));
            for (int part = 0; part < model.substeps; ++part) dynamics.step(x, 1.0 / model.substeps);
            for (Index k = 0; process_noise && k < dynamics.dimension(); ++k) x[k] += *process_noise++;
            dynamics.read(x, readings + step * model.measured);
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
