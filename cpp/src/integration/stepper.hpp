#pragma once

#include <array>
#include <vector>

#include "phasecast/field.hpp"

namespace phasecast {

/// Dormand–Prince 5(4) for a batch of trajectories, each with its own step size. One per thread.
class Stepper {
public:
    /// The error allowed in a step is absolute[k] + relative * |x[k] - centre[k]|.
    Stepper(const Field& field, Vector absolute, double relative);

    /// Writes start i at times[j] to row i * times.size() + j of `paths`; NaN once it has blown up.
    void follow(const MatrixView& starts, const VectorView& times, Eigen::Ref<Matrix> paths,
                const Execution& execution);

private:
    // A row for each trajectory that is still running, so that the loops over them vectorise.
    using Lanes = Eigen::ArrayXXd;

    void begin(const MatrixView& starts, const VectorView& times);
    template <int Stage>
    void evaluate_stage();
    void estimate_errors();
    void record(Index lane, const VectorView& times, Eigen::Ref<Matrix>& paths);
    void retire(Index lane);

    const Field& field_;
    std::unique_ptr<Field::Cursor> cursor_;
    Vector absolute_;
    double relative_;
    Index running_ = 0;
    Lanes state_, trial_;
    std::array<Lanes, 7> slopes_;
    Eigen::ArrayXd time_, step_, squared_error_;
    std::vector<int> trajectory_;
    std::vector<Index> next_output_;
};

}  // namespace phasecast
