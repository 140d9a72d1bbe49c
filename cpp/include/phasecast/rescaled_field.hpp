#pragma once

#include <vector>

#include "phasecast/field.hpp"

namespace phasecast {

/// Another field in other units: coordinate k is offset[k] + unit[k] * (the inner field's coordinate
/// source[k]), and one unit of the inner field's time lasts `interval`.
class RescaledField final : public Field {
public:
    RescaledField(std::shared_ptr<const Field> inner, std::vector<Index> source, Vector offset, Vector unit,
                  double interval);

    std::unique_ptr<Cursor> cursor() const override;
    Index batch_size() const override { return inner_->batch_size(); }

private:
    class Converter;

    std::shared_ptr<const Field> inner_;
    std::vector<Index> source_;
    Vector offset_, unit_;
    double interval_;
};

}  // namespace phasecast
