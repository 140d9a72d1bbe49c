#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/parallel.hpp"
#include "common/require.hpp"
#include "integration/stepper.hpp"
#include "phasecast/transfer.hpp"

namespace phasecast {
namespace {

struct Entry {
    std::int64_t target;
    std::int32_t points;
};

// Appends one row, from the boxes in which a source's points landed. Returns how many escaped.
int count_landings(std::vector<std::int64_t>& landings, std::vector<Entry>& entries) {
    std::ranges::sort(landings);
    const auto inside = std::ranges::lower_bound(landings, 0);
    for (auto landing = inside; landing != landings.end(); ++landing) {
        if (landing == inside || *landing != landing[-1]) entries.push_back({*landing, 0});
        ++entries.back().points;
    }
    return static_cast<int>(inside - landings.begin());
}

template <class SourceAt>
UlamRows build_rows(const Field& field, const BoxGrid& grid, Index count, SourceAt source_at,
                    const UlamSettings& settings, const Execution& execution) {
    require(field.dimension() == grid.dimension(), "The grid must have the field's dimension.");
    require(settings.step > 0 && std::isfinite(settings.step), "The step must be a positive time.");
    require(settings.tolerance >= 1e-12 && settings.tolerance <= 1,
            "The tolerance must be between 1e-12 and 1.");
    const Index samples = settings.samples, dimension = grid.dimension();
    const Matrix offsets = sample_offsets(settings.samples, dimension) * grid.width().asDiagonal();
    const Eigen::Vector2d times(0, settings.step);
    const Index batch = std::max<Index>(4 * std::max<Index>(field.batch_size(), 200) / samples, 1),
                chunk = std::max(batch, std::clamp<Index>(count / 64, 1, 16384 / samples + 1));

    UlamRows rows{Boxes::Zero(count + 1), {}, {}, Vector(count)};
    std::vector<std::vector<Entry>> chunks((count + chunk - 1) / chunk);
    parallel_for(count, chunk, execution, [&](Index first, Index last, const Execution& inner) {
        Stepper stepper(field, settings.tolerance * grid.width(), 0);
        std::vector<Entry>& entries = chunks[first / chunk];
        std::vector<std::int64_t> landings(samples);
        Matrix starts(batch * samples, dimension), paths(2 * batch * samples, dimension);
        Eigen::RowVectorXd corner(dimension);
        for (Index row = first; row < last; row += batch) {
            const Index boxes = std::min(batch, last - row);
            for (Index b = 0; b < boxes; ++b) {
                grid.lowest_corner(source_at(row + b), corner.data());
                starts.middleRows(b * samples, samples) = offsets.rowwise() + corner;
            }
            stepper.follow(starts.topRows(boxes * samples), times, paths, inner);
            for (Index b = 0; b < boxes; ++b) {
                for (Index i = 0; i < samples; ++i)
                    landings[i] = grid.box_of(paths.row(2 * (b * samples + i) + 1).data());
                const Index before = std::ssize(entries);
                rows.escaped[row + b] = count_landings(landings, entries) / static_cast<double>(samples);
                rows.starts[row + b + 1] = std::ssize(entries) - before;
            }
        }
        entries.shrink_to_fit();
    });

    std::partial_sum(rows.starts.begin(), rows.starts.end(), rows.starts.begin());
    rows.targets.resize(rows.starts[count]);
    rows.shares.resize(rows.starts[count]);
    parallel_for(count, chunk, execution, [&](Index first, Index, const Execution&) {
        Index next = rows.starts[first];
        for (const Entry& entry : std::vector(std::move(chunks[first / chunk]))) {
            rows.targets[next] = entry.target;
            rows.shares[next++] = entry.points / static_cast<double>(samples);
        }
    });
    return rows;
}

}  // namespace

BoxGrid::BoxGrid(Vector low, Vector high, Boxes shape) : low_(std::move(low)), shape_(std::move(shape)) {
    require(dimension() >= 1 && dimension() <= max_dimension, "A grid of boxes has 1 to 6 dimensions.");
    require(low_.size() == dimension() && high.size() == dimension(),
            "A grid needs both bounds for each axis.");
    require((high - low_).allFinite() && (high.array() > low_.array()).all(),
            "Each upper bound must be above the lower one.");
    require(shape_.minCoeff() >= 1, "A grid needs at least one box along each axis.");
    if (shape_.cast<double>().prod() > 0x1p60)
        throw LimitError("A grid has at most 2^60 boxes. Lower boxes.");
    width_ = (high - low_).cwiseQuotient(shape_.cast<double>());
}

std::int64_t BoxGrid::box_of(const double* point) const {
    std::int64_t box = 0;
    for (Index k = 0; k < dimension(); ++k) {
        const double along = (point[k] - low_[k]) / width_[k];
        if (!(along >= 0 && along < static_cast<double>(shape_[k]))) return -1;
        box = box * shape_[k] + static_cast<std::int64_t>(along);
    }
    return box;
}

void BoxGrid::lowest_corner(std::int64_t box, double* corner) const {
    for (Index k = dimension() - 1; k >= 0; box /= shape_[k--]) {
        corner[k] = low_[k] + width_[k] * static_cast<double>(box % shape_[k]);
    }
}

Matrix sample_offsets(int samples, Index dimension) {
    require(samples >= 1 && dimension >= 1, "Each box needs at least one sample point.");
    // The ranks of a Kronecker sequence on the generalised golden ratio: a well-spread Latin hypercube.
    double golden = 2;
    for (int round = 0; round < 40; ++round)
        golden = std::pow(1 + golden, 1 / static_cast<double>(std::max<Index>(dimension, 2)));
    Matrix offsets(samples, dimension);
    std::vector<std::pair<double, int>> sequence(samples);
    for (Index k = 0; k < dimension; ++k) {
        const double stride = std::pow(golden, static_cast<double>(-k));
        for (int i = 0; i < samples; ++i) sequence[i] = {std::fmod(i * stride, 1.0), i};
        std::ranges::sort(sequence);
        for (int rank = 0; rank < samples; ++rank) offsets(sequence[rank].second, k) = (rank + 0.5) / samples;
    }
    return offsets;
}

UlamRows ulam(const Field& field, const BoxGrid& grid, const UlamSettings& settings,
              const Execution& execution) {
    return build_rows(field, grid, grid.size(), [](Index row) { return row; }, settings, execution);
}

UlamRows ulam(const Field& field, const BoxGrid& grid, const Boxes& sources, const UlamSettings& settings,
              const Execution& execution) {
    require((sources.array() >= 0 && sources.array() < grid.size()).all(),
            "A source box lies outside the grid.");
    return build_rows(
        field, grid, sources.size(), [&](Index row) { return sources[row]; }, settings, execution);
}

}  // namespace phasecast
