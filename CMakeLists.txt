cmake_minimum_required(VERSION 3.26)
file(STRINGS python/phasecast/__init__.py version_line REGEX "^__version__")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(phasecast VERSION ${version} LANGUAGES CXX)

option(PHASECAST_WERROR "Treat compiler warnings as errors" OFF)
option(PHASECAST_TESTS "Build the C++ tests, and everything under the address and undefined-behaviour sanitizers" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

if(SKBUILD)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
endif()
include(cmake/dependencies.cmake)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(phasecast_options INTERFACE)
target_include_directories(phasecast_options INTERFACE cpp/include cpp/src)
target_link_libraries(phasecast_options INTERFACE phasecast_headers)
if(MSVC)
  target_compile_options(phasecast_options INTERFACE /bigobj /permissive-)
else()
  target_compile_options(phasecast_options INTERFACE -Wall -Wextra -Wpedantic -fno-math-errno
                                                     $<$<BOOL:${PHASECAST_WERROR}>:-Werror>)
endif()

if(PHASECAST_TESTS)
  target_compile_options(phasecast_options INTERFACE -O1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_link_options(phasecast_options INTERFACE -fsanitize=address,undefined)
endif()

add_library(phasecast STATIC
  cpp/src/common/parallel.cpp
  cpp/src/common/simd.cpp
  cpp/src/reading/plain_rows.cpp
  cpp/src/smoothing/boundary_value.cpp
  cpp/src/smoothing/spline.cpp
  cpp/src/neighbours/tree.cpp
  cpp/src/neighbours/search.cpp
  cpp/src/neighbours/delay_search.cpp
  cpp/src/fields/field.cpp
  cpp/src/fields/systems.cpp
  cpp/src/fields/rescaled.cpp
  cpp/src/fields/local_linear.cpp
  cpp/src/fields/delaunay.cpp
  cpp/src/fields/triangulate_2.cpp
  cpp/src/fields/triangulate_3.cpp
  cpp/src/fields/triangulate_4.cpp
  cpp/src/fields/triangulate_5.cpp
  cpp/src/fields/triangulate_6.cpp
  cpp/src/integration/stepper.cpp
  cpp/src/integration/integrate.cpp
  cpp/src/transfer/ulam.cpp
  cpp/src/transfer/evolution.cpp
  cpp/src/basis/basis.cpp
  cpp/src/filtering/weight_layout.cpp
  cpp/src/filtering/filtering.cpp)
add_library(phasecast::phasecast ALIAS phasecast)
target_compile_features(phasecast PUBLIC cxx_std_20)
target_include_directories(phasecast PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>
                                            $<INSTALL_INTERFACE:include>)
target_link_libraries(phasecast PUBLIC Eigen3::Eigen
                                PRIVATE OpenMP::OpenMP_CXX $<BUILD_LOCAL_INTERFACE:phasecast_options>)
include(cmake/kernels.cmake)

if(SKBUILD)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB bindings CONFIGURE_DEPENDS cpp/bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${bindings})
  target_link_libraries(_core PRIVATE phasecast phasecast_options)
  install(TARGETS _core LIBRARY DESTINATION phasecast)
else()
  include(cmake/package.cmake)
endif()

if(PHASECAST_TESTS)
  enable_testing()
  foreach(area reading smoothing fields neighbours transfer filtering)
    add_executable(test_${area} cpp/tests/${area}.cpp)
    target_link_libraries(test_${area} PRIVATE phasecast phasecast_options)
    add_test(NAME ${area} COMMAND test_${area})
  endforeach()
endif()
