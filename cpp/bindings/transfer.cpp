#include "phasecast/transfer.hpp"

#include "bindings.hpp"

namespace phasecast::bindings {

void bind_transfer(py::module_& module) {
    py::class_<BoxGrid>(module, "BoxGrid")
        .def(py::init<Vector, Vector, Boxes>(), "low"_a, "high"_a, "shape"_a);
    py::class_<UlamSettings>(module, "UlamSettings")
        .def(py::init<double, int, double>(), "step"_a, "samples"_a, "tolerance"_a);
    module.def("sample_offsets", sample_offsets, "samples"_a, "dimension"_a);
    module.def(
        "ulam",
        [](const Field& field, const BoxGrid& grid, const UlamSettings& settings,
           const Execution& execution) {
            UlamRows rows = ulam(field, grid, settings, execution);
            return std::tuple(std::move(rows.shares), std::move(rows.targets), std::move(rows.starts),
                              std::move(rows.escaped));
        },
        "field"_a, "grid"_a, "settings"_a, "execution"_a, WithoutGil());
    py::class_<DensityEvolution>(module, "DensityEvolution")
        .def(py::init<std::shared_ptr<Field>, BoxGrid, UlamSettings, Boxes, Vector, double, Index>(),
             "field"_a, "grid"_a, "settings"_a, "boxes"_a, "masses"_a, "cutoff"_a, "max_entries"_a)
        .def("advance", &DensityEvolution::advance, "execution"_a, WithoutGil())
        .def_property_readonly("boxes", &DensityEvolution::boxes, py::return_value_policy::copy)
        .def_property_readonly("masses", &DensityEvolution::masses, py::return_value_policy::copy)
        .def_property_readonly("escaped", &DensityEvolution::escaped)
        .def_property_readonly("dropped", &DensityEvolution::dropped);
}

}  // namespace phasecast::bindings
