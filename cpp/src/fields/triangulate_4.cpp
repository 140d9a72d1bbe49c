#include "fields/cgal_general.hpp"

template <>
std::unique_ptr<phasecast::Triangulator> phasecast::make_triangulator<4>() {
    return std::make_unique<CgalTriangulator<General<4>>>();
}
