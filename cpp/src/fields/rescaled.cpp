#include <algorithm>
#include <numeric>

#include "common/require.hpp"
#include "phasecast/rescaled_field.hpp"

namespace phasecast {
namespace {

Vector in_units(const Vector& inner, const std::vector<Index>& source, const Vector& offset,
                const Vector& unit) {
    std::vector<Index> all(inner.size());
    std::iota(all.begin(), all.end(), 0);
    require(std::ranges::is_permutation(source, all) && offset.size() == inner.size() &&
                unit.size() == inner.size(),
            "Each coordinate of the inner field must be used once, with an offset and a unit.");
    return offset + unit.cwiseProduct(inner(source));
}

}  // namespace

class RescaledField::Converter final : public Field::Cursor {
public:
    explicit Converter(const RescaledField& field) : field_(field), inner_(field.inner_->cursor()) {}

    void evaluate(const StateBatch& batch) override {
        const Index count = batch.count, dimension = field_.dimension();
        if (states_.rows() < count) states_.resize(count, dimension), velocities_.resize(count, dimension);
        for (Index k = 0; k < dimension; ++k) {
            const auto given = Eigen::ArrayXd::Map(batch.states + k * batch.stride, count);
            states_.col(field_.source_[k]).head(count) = (given - field_.offset_[k]) * (1 / field_.unit_[k]);
        }
        inner_->evaluate({states_.data(), velocities_.data(), count, states_.rows(), batch.trajectories});
        for (Index k = 0; k < dimension; ++k) {
            Eigen::ArrayXd::Map(batch.velocities + k * batch.stride, count) =
                velocities_.col(field_.source_[k]).head(count) * (field_.unit_[k] / field_.interval_);
        }
    }

private:
    const RescaledField& field_;
    std::unique_ptr<Cursor> inner_;
    Eigen::ArrayXXd states_, velocities_;
};

RescaledField::RescaledField(std::shared_ptr<const Field> inner, std::vector<Index> source, Vector offset,
                             Vector unit, double interval)
    : Field(in_units(inner->centre(), source, offset, unit),
            in_units(inner->scale(), source, 0 * offset, unit)),
      inner_(std::move(inner)),
      source_(std::move(source)),
      offset_(std::move(offset)),
      unit_(std::move(unit)),
      interval_(interval) {
    require(interval > 0, "The interval must be positive.");
}

std::unique_ptr<Field::Cursor> RescaledField::cursor() const {
    return std::make_unique<Converter>(*this);
}

}  // namespace phasecast
