#include <Eigen/Cholesky>
#include <vector>

#include "common/require.hpp"
#include "phasecast/local_linear_field.hpp"

namespace phasecast {

class LocalLinearField::Fit final : public Field::Cursor {
public:
    explicit Fit(const LocalLinearField& field)
        : field_(field),
          index_(field.neighbours_ + 1),
          squared_(field.neighbours_ + 1),
          weights_(field.neighbours_),
          offsets_(field.neighbours_, field.dimension()),
          weighted_(offsets_) {}

    void evaluate(const StateBatch& batch) override {
        const Index dimension = field_.dimension();
        for (Index i = 0; i < batch.count; ++i) {
            const Eigen::InnerStride stride(batch.stride);
            const Eigen::Map<const Eigen::VectorXd, 0, Eigen::InnerStride<>> state(batch.states + i,
                                                                                   dimension, stride);
            Eigen::Map<Eigen::VectorXd, 0, Eigen::InnerStride<>> velocity(batch.velocities + i, dimension,
                                                                          stride);
            query_ = (state - field_.centre()).cwiseQuotient(field_.scale());
            velocity.setZero();
            const double strength = fade();
            if (!(strength > 0)) continue;
            find_weights();
            for (Index j = 0; j < weights_.size(); ++j) {
                velocity += strength * weights_[j] * field_.velocities_.row(index_[j]).transpose();
            }
        }
    }

private:
    // One up to a little beyond the points, and zero from twice their extent.
    double fade() const {
        if (!query_.allFinite()) return 0;
        const auto half = ((field_.high_ - field_.low_) / 2).array().max(1.0);
        const auto outside = (query_ - field_.high_).cwiseMax(field_.low_ - query_).array() / half;
        return std::min(1.0, 2 * (1 - outside.maxCoeff()));
    }

    // The share of each neighbour's velocity in the fitted plane's value at the query.
    void find_weights() {
        field_.search_.nearest(query_.data(), index_, squared_);
        const double reach = index_.back() >= 0 ? squared_.back() : 2 * squared_[weights_.size() - 1];
        for (Index j = 0; j < weights_.size(); ++j) {
            const double closeness = reach > 0 ? 1 - squared_[j] / reach : 0;
            weights_[j] = closeness * closeness + 1e-12;
            offsets_.row(j) = field_.points_.row(index_[j]) - query_.transpose();
        }
        weights_ /= weights_.sum();
        mean_.noalias() = offsets_.transpose() * weights_;
        offsets_.rowwise() -= mean_.transpose();
        weighted_.noalias() = weights_.asDiagonal() * offsets_;
        scatter_.noalias() = weighted_.transpose().lazyProduct(offsets_);
        scatter_.diagonal().array() += field_.ridge_ * reach + 1e-24;
        factors_.compute(scatter_).solveInPlace(mean_);
        weights_.noalias() -= weighted_ * mean_;
    }

    const LocalLinearField& field_;
    std::vector<std::int32_t> index_;
    std::vector<double> squared_;
    Eigen::VectorXd query_, weights_, mean_;
    Eigen::MatrixXd offsets_, weighted_, scatter_;
    Eigen::LLT<Eigen::MatrixXd> factors_;
};

LocalLinearField::LocalLinearField(MatrixView points, MatrixView velocities, int neighbours, double ridge)
    : Field(points, velocities),
      points_(standardise(points)),
      velocities_(velocities),
      search_(points_),
      low_(points_.colwise().minCoeff()),
      high_(points_.colwise().maxCoeff()),
      neighbours_(static_cast<int>(std::min<Index>(neighbours, points.rows()))),
      ridge_(ridge) {
    require(neighbours >= 1, "A local fit needs at least one neighbour.");
    require(ridge >= 1e-14 && std::isfinite(ridge), "The ridge must be finite and at least 1e-14.");
}

std::unique_ptr<Field::Cursor> LocalLinearField::cursor() const {
    return std::make_unique<Fit>(*this);
}

}  // namespace phasecast
