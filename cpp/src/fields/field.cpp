#include "phasecast/field.hpp"

#include "common/parallel.hpp"
#include "common/require.hpp"

namespace phasecast {

Field::Field(Vector centre, Vector scale) : centre_(std::move(centre)), scale_(std::move(scale)) {
    require(centre_.size() > 0 && centre_.size() == scale_.size() && centre_.allFinite() &&
                (scale_.array() > 0).all(),
            "A field needs a finite centre and a positive scale for each coordinate.");
}

Field::Field(MatrixView points, MatrixView velocities) {
    require(points.size() > 0, "A field needs at least one point.");
    require(points.rows() == velocities.rows() && points.cols() == velocities.cols(),
            "The points and the velocities must have the same shape.");
    require(points.allFinite() && velocities.allFinite(), "The points and the velocities must be finite.");
    // Measured from the first point, so that a constant coordinate has no spread at all.
    const Matrix shifted = points.rowwise() - points.row(0);
    const Eigen::RowVectorXd mean = shifted.colwise().mean();
    centre_ = points.row(0) + mean;
    scale_ =
        (shifted.rowwise() - mean).colwise().stableNorm() / std::sqrt(static_cast<double>(points.rows()));
    scale_ = (scale_.array() > 0).select(scale_, 1.0);
}

Matrix Field::standardise(MatrixView points) const {
    return (points.rowwise() - centre_.transpose()).array().rowwise() *
           scale_.cwiseInverse().transpose().array();
}

Matrix Field::operator()(MatrixView states, const Execution& execution) const {
    require(states.cols() == dimension(),
            "Each state must have one value for each of the field's coordinates.");
    require(states.allFinite(), "The states must be finite.");
    Matrix result(states.rows(), dimension());
    parallel_for(states.rows(), std::max<Index>(batch_size(), 2048), execution,
                 [&](Index first, Index last, const Execution&) {
                     const Index count = last - first;
                     const Eigen::MatrixXd by_coordinate = states.middleRows(first, count);
                     Eigen::MatrixXd velocities(count, dimension());
                     cursor()->evaluate({by_coordinate.data(), velocities.data(), count, count, nullptr});
                     result.middleRows(first, count) = velocities;
                 });
    return result;
}

}  // namespace phasecast
