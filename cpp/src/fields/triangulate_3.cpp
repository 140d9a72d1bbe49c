#include <CGAL/Delaunay_triangulation_3.h>
#include <CGAL/Exact_predicates_inexact_constructions_kernel.h>
#include <CGAL/Spatial_sort_traits_adapter_3.h>
#include <CGAL/Triangulation_cell_base_with_info_3.h>
#include <CGAL/Triangulation_vertex_base_with_info_3.h>

#include "fields/cgal_triangulator.hpp"
#include "fields/in_sphere.hpp"

namespace phasecast {
namespace {

struct Kernel : CGAL::Epick {
    struct Side_of_oriented_sphere_3 {
        CGAL::Oriented_side operator()(const Point_3& a, const Point_3& b, const Point_3& c, const Point_3& d,
                                       const Point_3& query) const {
            const std::array corners{std::cref(a), std::cref(b), std::cref(c), std::cref(d)};
            const CGAL::Oriented_side side = filtered_side_of_sphere<3>(corners.begin(), query);
            return side != CGAL::ON_ORIENTED_BOUNDARY ? side
                                                      : CGAL::side_of_oriented_sphere(a, b, c, d, query);
        }
    };

    Side_of_oriented_sphere_3 side_of_oriented_sphere_3_object() const { return {}; }
};

struct Spatial {
    static constexpr int dimension = 3;
    using Point = Kernel::Point_3;
    using SortTraits = CGAL::Spatial_sort_traits_adapter_3<Kernel, CGAL::Pointer_property_map<Point>::type>;
    using Cell = CGAL::Triangulation_cell_base_with_info_3<std::int32_t, Kernel,
                                                           CGAL::Delaunay_triangulation_cell_base_3<Kernel>>;
    using Triangulation = CGAL::Delaunay_triangulation_3<
        Kernel, CGAL::Triangulation_data_structure_3<
                    CGAL::Triangulation_vertex_base_with_info_3<std::int32_t, Kernel>, Cell>>;

    static Point point(const double* x) { return {x[0], x[1], x[2]}; }
    static std::int32_t& label(auto handle) { return handle->info(); }

    void insert(const Point& point, std::int32_t row) {
        hint = triangulation.insert(point, hint);
        label(hint) = row;
    }
    std::size_t size() const { return triangulation.number_of_cells(); }
    void each_cell(auto visit) {
        for (const auto cell : triangulation.all_cell_handles())
            visit(cell, !triangulation.is_infinite(cell));
    }

    Triangulation triangulation;
    Triangulation::Vertex_handle hint;
};

}  // namespace

template <>
std::unique_ptr<Triangulator> make_triangulator<3>() {
    return std::make_unique<CgalTriangulator<Spatial>>();
}

}  // namespace phasecast
