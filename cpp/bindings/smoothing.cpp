#include "phasecast/smoothing.hpp"

#include "bindings.hpp"

namespace phasecast::bindings {

void bind_smoothing(py::module_& module) {
    py::class_<Smoothed>(module, "Smoothed").def_readonly("x", &Smoothed::x).def_readonly("u", &Smoothed::u);
    py::class_<Residuals>(module, "Residuals")
        .def_readonly("sum_of_squares", &Residuals::sum_of_squares)
        .def_readonly("freedom", &Residuals::freedom);
    module.def("smooth", smooth, "times"_a, "measured"_a, "mu"_a, "terminal_derivative"_a, WithoutGil());
    module.def("smooth_natural", smooth_natural, "times"_a, "measured"_a, "mu"_a, "order"_a, WithoutGil());
    module.def("smoothing_residuals", smoothing_residuals, "times"_a, "measured"_a, "mus"_a, "order"_a,
               WithoutGil());
}

}  // namespace phasecast::bindings
