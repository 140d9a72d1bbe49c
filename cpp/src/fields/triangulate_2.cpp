#include <CGAL/Delaunay_triangulation_2.h>
#include <CGAL/Exact_predicates_inexact_constructions_kernel.h>
#include <CGAL/Spatial_sort_traits_adapter_2.h>
#include <CGAL/Triangulation_face_base_with_info_2.h>
#include <CGAL/Triangulation_vertex_base_with_info_2.h>

#include "fields/cgal_triangulator.hpp"

namespace phasecast {
namespace {

struct Planar {
    static constexpr int dimension = 2;
    using Kernel = CGAL::Exact_predicates_inexact_constructions_kernel;
    using Point = Kernel::Point_2;
    using SortTraits = CGAL::Spatial_sort_traits_adapter_2<Kernel, CGAL::Pointer_property_map<Point>::type>;
    using Triangulation =
        CGAL::Delaunay_triangulation_2<Kernel,
                                       CGAL::Triangulation_data_structure_2<
                                           CGAL::Triangulation_vertex_base_with_info_2<std::int32_t, Kernel>,
                                           CGAL::Triangulation_face_base_with_info_2<std::int32_t, Kernel>>>;

    static Point point(const double* x) { return {x[0], x[1]}; }
    static std::int32_t& label(auto handle) { return handle->info(); }

    void insert(const Point& point, std::int32_t row) {
        const auto vertex = triangulation.insert(point, hint);
        label(vertex) = row;
        hint = vertex->face();
    }
    std::size_t size() const { return triangulation.tds().number_of_faces(); }
    void each_cell(auto visit) {
        for (const auto face : triangulation.all_face_handles())
            visit(face, !triangulation.is_infinite(face));
    }

    Triangulation triangulation;
    Triangulation::Face_handle hint;
};

}  // namespace

template <>
std::unique_ptr<Triangulator> make_triangulator<2>() {
    return std::make_unique<CgalTriangulator<Planar>>();
}

}  // namespace phasecast
