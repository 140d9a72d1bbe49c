#include "fields/cgal_general.hpp"

template <>
std::unique_ptr<phasecast::Triangulator> phasecast::make_triangulator<5>() {
    return std::make_unique<CgalTriangulator<General<5>>>();
}
