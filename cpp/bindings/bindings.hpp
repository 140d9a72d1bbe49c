#pragma once

#include <pybind11/eigen.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "phasecast/core.hpp"

namespace phasecast::bindings {

namespace py = pybind11;
using namespace py::literals;

using WithoutGil = py::call_guard<py::gil_scoped_release>;

void bind_reading(py::module_& module);
void bind_smoothing(py::module_& module);
void bind_fields(py::module_& module);
void bind_neighbours(py::module_& module);
void bind_basis(py::module_& module);
void bind_filtering(py::module_& module);
void bind_transfer(py::module_& module);

}  // namespace phasecast::bindings
