#include "phasecast/basis.hpp"

#include "bindings.hpp"

namespace phasecast::bindings {

void bind_basis(py::module_& module) {
    py::class_<Gaussians>(module, "Gaussians").def(py::init<Matrix, Matrix>(), "centres"_a, "widths"_a);
    py::class_<Sigmoids>(module, "Sigmoids")
        .def(py::init<Vector, Vector, Vector>(), "knots"_a, "rates"_a, "softness"_a);
    py::class_<Basis>(module, "Basis")
        .def(py::init<Table<std::int32_t>, Gaussians, Sigmoids>(), "powers"_a, "gaussians"_a, "sigmoids"_a)
        .def_property_readonly("size", &Basis::size)
        .def("evaluate", evaluate, "points"_a, "execution"_a, WithoutGil());
}

}  // namespace phasecast::bindings
