// CGAL's triangulation for four or more dimensions.
#pragma once

#include <CGAL/Delaunay_triangulation.h>
#include <CGAL/Epick_d.h>
#include <CGAL/Spatial_sort_traits_adapter_d.h>

#include "fields/cgal_triangulator.hpp"
#include "fields/in_sphere.hpp"

namespace phasecast {

template <int D>
struct FilteredKernel : CGAL::Epick_d<CGAL::Dimension_tag<D>> {
    using Exact = CGAL::Epick_d<CGAL::Dimension_tag<D>>;

    struct Side_of_oriented_sphere_d {
        template <class Iterator>
        CGAL::Oriented_side operator()(Iterator first, Iterator last,
                                       const typename Exact::Point_d& query) const {
            const CGAL::Oriented_side side = filtered_side_of_sphere<D>(first, query);
            return side != CGAL::ON_ORIENTED_BOUNDARY ? side : exact(first, last, query);
        }

        typename Exact::Side_of_oriented_sphere_d exact;
    };

    Side_of_oriented_sphere_d side_of_oriented_sphere_d_object() const {
        return {Exact::side_of_oriented_sphere_d_object()};
    }
};

template <int D>
struct General {
    static constexpr int dimension = D;
    using Kernel = FilteredKernel<D>;
    using Point = typename Kernel::Point_d;
    using SortTraits =
        CGAL::Spatial_sort_traits_adapter_d<Kernel, typename CGAL::Pointer_property_map<Point>::type>;
    using Triangulation = CGAL::Delaunay_triangulation<
        Kernel, CGAL::Triangulation_data_structure<CGAL::Dimension_tag<D>,
                                                   CGAL::Triangulation_vertex<Kernel, std::int32_t>,
                                                   CGAL::Triangulation_full_cell<Kernel, std::int32_t>>>;

    static Point point(const double* x) { return Point(x, x + D); }
    static std::int32_t& label(auto handle) { return handle->data(); }

    void insert(const Point& point, std::int32_t row) {
        hint = hint == typename Triangulation::Vertex_handle() ? triangulation.insert(point)
                                                               : triangulation.insert(point, hint);
        label(hint) = row;
    }
    std::size_t size() const { return triangulation.number_of_full_cells(); }
    void each_cell(auto visit) {
        for (auto cell = triangulation.full_cells_begin(); cell != triangulation.full_cells_end(); ++cell) {
            visit(cell, !triangulation.is_infinite(cell));
        }
    }

    Triangulation triangulation{D};
    typename Triangulation::Vertex_handle hint;
};

}  // namespace phasecast
