// Ulam's approximation of the transfer operator (McGowan et al., section 2.4).
#pragma once

#include <unordered_map>
#include <vector>

#include "phasecast/field.hpp"

namespace phasecast {

using Boxes = Column<std::int64_t>;

/// A rectangle cut into equal boxes, numbered with the last axis running fastest. Nothing is allocated.
class BoxGrid {
public:
    static constexpr int max_dimension = 6;

    BoxGrid(Vector low, Vector high, Boxes shape);

    Index dimension() const { return shape_.size(); }
    std::int64_t size() const { return shape_.prod(); }
    const Vector& width() const { return width_; }

    /// The box that holds a point, or -1 outside.
    std::int64_t box_of(const double* point) const;
    void lowest_corner(std::int64_t box, double* corner) const;

private:
    Vector low_, width_;
    Boxes shape_;
};

struct UlamSettings {
    /// The time for which the points follow the field.
    double step;
    /// Points in each box.
    int samples = 25;
    /// The integration tolerance, as a share of a box's width.
    double tolerance = 1e-3;
};

/// Where the points lie in every box, as shares of its width: evenly spread along each axis and over the box.
Matrix sample_offsets(int samples, Index dimension);

/// Rows of the Ulam matrix, compressed: row i has `shares` in the columns `targets`, from starts[i] to
/// starts[i + 1]. With the share that left the grid, each row adds up to one.
struct UlamRows {
    Boxes starts;
    Boxes targets;
    Vector shares;
    Vector escaped;
};

/// The whole matrix (eq. 12).
UlamRows ulam(const Field& field, const BoxGrid& grid, const UlamSettings& settings,
              const Execution& execution = {});
/// The rows of these boxes only.
UlamRows ulam(const Field& field, const BoxGrid& grid, const Boxes& sources, const UlamSettings& settings,
              const Execution& execution = {});

/// A density pushed forward (eq. 13), with the rows built as it reaches their boxes.
class DensityEvolution {
public:
    /// After each step, boxes with less than `cutoff` are dropped. When more than `max_entries` of the
    /// matrix are held, they are forgotten and built again as needed.
    DensityEvolution(std::shared_ptr<const Field> field, BoxGrid grid, UlamSettings settings, Boxes boxes,
                     Vector masses, double cutoff, Index max_entries = 50'000'000);

    void advance(const Execution& execution = {});

    /// The boxes that hold mass, in order after the first step.
    const Boxes& boxes() const { return boxes_; }
    const Vector& masses() const { return masses_; }
    /// The mass that has left the grid, and that which has fallen below the cut-off, so far.
    double escaped() const { return escaped_; }
    double dropped() const { return dropped_; }

private:
    // Boxes get consecutive slots as they are met, so that a step needs no hashing for its targets.
    struct Slot {
        std::int64_t box;
        Index first = -1, last = -1;
        double escaping = 0;
    };

    std::int32_t slot_of(std::int64_t box);
    std::vector<std::int32_t> ensure_rows(const Execution& execution);

    std::shared_ptr<const Field> field_;
    BoxGrid grid_;
    UlamSettings settings_;
    Boxes boxes_;
    Vector masses_;
    double cutoff_, escaped_ = 0, dropped_ = 0;
    Index max_entries_;
    std::unordered_map<std::int64_t, std::int32_t> slot_numbers_;
    std::vector<Slot> slots_;
    std::vector<std::int32_t> targets_;
    std::vector<double> shares_;
};

}  // namespace phasecast
