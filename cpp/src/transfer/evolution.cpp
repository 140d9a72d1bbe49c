#include <algorithm>

#include "common/require.hpp"
#include "phasecast/transfer.hpp"

namespace phasecast {

DensityEvolution::DensityEvolution(std::shared_ptr<const Field> field, BoxGrid grid, UlamSettings settings,
                                   Boxes boxes, Vector masses, double cutoff, Index max_entries)
    : field_(std::move(field)),
      grid_(std::move(grid)),
      settings_(settings),
      boxes_(std::move(boxes)),
      masses_(std::move(masses)),
      cutoff_(cutoff),
      max_entries_(max_entries) {
    require(field_ != nullptr, "A density needs a field.");
    require(boxes_.size() == masses_.size() && masses_.allFinite() && (masses_.array() >= 0).all(),
            "A density needs a finite mass, not negative, for each of its boxes.");
}

std::int32_t DensityEvolution::slot_of(std::int64_t box) {
    const auto [place, is_new] = slot_numbers_.try_emplace(box, static_cast<std::int32_t>(slots_.size()));
    if (is_new) slots_.push_back({box});
    return place->second;
}

// Builds the rows that the present density lacks, and returns the slot of each of its boxes.
std::vector<std::int32_t> DensityEvolution::ensure_rows(const Execution& execution) {
    if (std::ssize(targets_) > max_entries_)
        slot_numbers_.clear(), slots_.clear(), targets_.clear(), shares_.clear();
    std::vector<std::int32_t> sources;
    std::vector<std::int64_t> lacking;
    for (const std::int64_t box : boxes_) {
        sources.push_back(slot_of(box));
        if (slots_[sources.back()].first < 0) lacking.push_back(box);
    }
    const UlamRows rows =
        ulam(*field_, grid_, Boxes::Map(lacking.data(), std::ssize(lacking)), settings_, execution);
    const Index base = std::ssize(targets_);
    for (const std::int64_t target : rows.targets) targets_.push_back(slot_of(target));
    shares_.insert(shares_.end(), rows.shares.begin(), rows.shares.end());
    for (Index i = 0; i < std::ssize(lacking); ++i) {
        const std::int32_t slot = slot_of(lacking[i]);
        slots_[slot] = {lacking[i], base + rows.starts[i], base + rows.starts[i + 1], rows.escaped[i]};
    }
    return sources;
}

void DensityEvolution::advance(const Execution& execution) {
    execution.report(0);
    const std::vector<std::int32_t> sources = ensure_rows(execution);
    std::vector<double> arrived(slots_.size());
    for (Index i = 0; i < masses_.size(); ++i) {
        const Slot& source = slots_[sources[i]];
        escaped_ += masses_[i] * source.escaping;
        for (Index entry = source.first; entry < source.last; ++entry)
            arrived[targets_[entry]] += masses_[i] * shares_[entry];
    }
    std::vector<std::pair<std::int64_t, double>> kept;
    for (std::size_t slot = 0; slot < arrived.size(); ++slot) {
        if (arrived[slot] > 0 && arrived[slot] >= cutoff_) {
            kept.emplace_back(slots_[slot].box, arrived[slot]);
        } else {
            dropped_ += arrived[slot];
        }
    }
    // Neighbouring boxes one after another keep the field's searches short.
    std::ranges::sort(kept);
    boxes_.resize(std::ssize(kept));
    masses_.resize(std::ssize(kept));
    for (Index i = 0; i < boxes_.size(); ++i) std::tie(boxes_[i], masses_[i]) = kept[i];
}

}  // namespace phasecast
