#include "fields/cgal_general.hpp"

template <>
std::unique_ptr<phasecast::Triangulator> phasecast::make_triangulator<6>() {
    return std::make_unique<CgalTriangulator<General<6>>>();
}
