#pragma once

#include <CGAL/property_map.h>
#include <CGAL/spatial_sort.h>

#include <numeric>

#include "fields/triangulator.hpp"

namespace phasecast {

/// `Api` hides the differences between CGAL's planar, spatial and general triangulations.
template <class Api>
class CgalTriangulator final : public Triangulator {
public:
    void insert(const Matrix& points, std::span<const std::int32_t> rows,
                const std::function<bool()>& proceed) override {
        std::vector<typename Api::Point> batch;
        batch.reserve(rows.size());
        for (const std::int32_t row : rows) batch.push_back(Api::point(points.row(row).data()));
        std::vector<std::size_t> order(rows.size());
        std::iota(order.begin(), order.end(), 0);
        // Along a space-filling curve each point is found a step or two from the one before.
        CGAL::hilbert_sort(order.begin(), order.end(),
                           typename Api::SortTraits(CGAL::make_property_map(batch)),
                           CGAL::Hilbert_sort_middle_policy());
        for (const std::size_t i : order) {
            if (!proceed()) return;
            api_.insert(batch[i], rows[i]);
        }
    }

    Index size() const override { return static_cast<Index>(api_.size()); }

    Simplices extract() override {
        std::int32_t count = 0;
        api_.each_cell([&](auto cell, bool finite) { Api::label(cell) = finite ? count++ : -1; });
        constexpr int corners = Api::dimension + 1;
        Simplices result{Table<std::int32_t>(count, corners), Table<std::int32_t>(count, corners)};
        api_.each_cell([&](auto cell, bool finite) {
            for (int k = 0; finite && k < corners; ++k) {
                result.vertices(Api::label(cell), k) = Api::label(cell->vertex(k));
                result.neighbours(Api::label(cell), k) = Api::label(cell->neighbor(k));
            }
        });
        return result;
    }

private:
    Api api_;
};

}  // namespace phasecast
