#include <chrono>

#include "bindings.hpp"

namespace phasecast::bindings {
namespace {

// Now and then takes the GIL, to notice Ctrl-C and to tell Python how far the call has come.
class PythonMonitor {
public:
    explicit PythonMonitor(py::object callback) : callback_(std::move(callback)) {}

    void operator()(double share) const {
        using Clock = std::chrono::steady_clock;
        thread_local Clock::time_point next;
        if (Clock::now() < next) return;
        {
            const py::gil_scoped_acquire gil;
            if (PyErr_CheckSignals() != 0) throw py::error_already_set();
            if (!callback_.is_none()) callback_(share);
        }
        next = Clock::now() + std::chrono::milliseconds(50);
    }

private:
    py::object callback_;
};

void raise_as(const char* name, const std::exception& error) {
    py::set_error(py::module_::import("phasecast.errors").attr(name), error.what());
}

}  // namespace

PYBIND11_MODULE(_core, module) {
    module.doc() = "The C++ core of phasecast. Private: use the phasecast package.";
    py::register_local_exception_translator([](std::exception_ptr thrown) {
        try {
            if (thrown) std::rethrow_exception(thrown);
        } catch (const InputError& error) {
            raise_as("InputError", error);
        } catch (const LimitError& error) {
            raise_as("LimitError", error);
        }
    });
    py::enum_<Simd>(module, "Simd")
        .value("baseline", Simd::baseline)
        .value("avx2", Simd::avx2)
        .value("avx512", Simd::avx512);
    py::class_<Execution>(module, "Execution")
        .def(py::init([](int threads, py::object monitor, Simd simd) {
                 return Execution{threads, PythonMonitor(std::move(monitor)), simd};
             }),
             "threads"_a, "monitor"_a, "simd"_a);
    module.def("available_simd", available_simd);
    module.def("thread_count", thread_count, "execution"_a);
    bind_reading(module);
    bind_smoothing(module);
    bind_fields(module);
    bind_neighbours(module);
    bind_basis(module);
    bind_filtering(module);
    bind_transfer(module);
}

}  // namespace phasecast::bindings
