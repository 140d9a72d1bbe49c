# Defines phasecast_headers: CGAL, Boost, Eigen, xsimd and fast_float, all used as headers only.

# Sets `result` to the include folder of `header`, if its version `macro` is at least `minimum`.
function(find_headers result header macro minimum)
  find_path(folder "${header}" HINTS ${ARGN} PATH_SUFFIXES include Library/include NO_CACHE)
  set(${result} "" PARENT_SCOPE)
  if(folder)
    file(STRINGS "${folder}/${header}" line REGEX "^#define ${macro} +[0-9]+")
    if(line MATCHES "([0-9]+)$" AND CMAKE_MATCH_1 GREATER_EQUAL minimum)
      set(${result} "${folder}" PARENT_SCOPE)
    endif()
  endif()
endfunction()

macro(find_all_headers prefix)
  find_headers(cgal CGAL/version.h CGAL_VERSION_NR 1060000000 ${prefix})
  find_headers(boost boost/version.hpp BOOST_VERSION 108000 ${prefix})
  find_headers(xsimd xsimd/config/xsimd_config.hpp XSIMD_VERSION_MAJOR 14 ${prefix})
  find_headers(fast_float fast_float/float_common.h FASTFLOAT_VERSION_MAJOR 8 ${prefix})
  find_package(Eigen3 3.4...<6 QUIET NO_MODULE HINTS ${prefix} ${prefix}/Library)
endmacro()

find_all_headers("$ENV{CONDA_PREFIX}")
if(NOT (cgal AND boost AND xsimd AND fast_float AND Eigen3_FOUND))
  set(fetched "${CMAKE_BINARY_DIR}/headers")
  # The mark holds the script's hash, so that a change to its list of packages fetches them again.
  file(MD5 "${CMAKE_CURRENT_LIST_DIR}/fetch_headers.py" wanted)
  if(NOT EXISTS "${fetched}/complete-${wanted}")
    message(STATUS "Fetching the CGAL, Boost, Eigen, xsimd and fast_float headers from conda-forge")
    find_package(Python REQUIRED COMPONENTS Interpreter)
    execute_process(COMMAND "${Python_EXECUTABLE}" "${CMAKE_CURRENT_LIST_DIR}/fetch_headers.py" "${fetched}"
                    RESULT_VARIABLE failed)
    if(failed)
      message(FATAL_ERROR "Could not fetch the headers. Install py-rattler with pip and allow network access, "
                          "or install CGAL 6, Boost 1.80, Eigen 3.4, xsimd 14 and fast_float 8 (or newer) yourself.")
    endif()
    file(TOUCH "${fetched}/complete-${wanted}")
  endif()
  find_all_headers("${fetched}")
endif()

add_library(phasecast_headers INTERFACE)
target_include_directories(phasecast_headers SYSTEM INTERFACE ${cgal} ${boost} ${xsimd} ${fast_float})
target_link_libraries(phasecast_headers INTERFACE Eigen3::Eigen)
target_compile_definitions(phasecast_headers INTERFACE CGAL_DISABLE_GMP CGAL_EIGEN3_ENABLED CGAL_NDEBUG
                                                       EIGEN_DONT_PARALLELIZE)
