# Compiles the SIMD kernels once for each instruction set; cpp/src/common/simd.hpp picks one at run time.

set(kernel_sources cpp/src/neighbours/kernels.cpp cpp/src/fields/delaunay_walk.cpp cpp/src/filtering/algebra.cpp
                   cpp/src/basis/basis_values.cpp cpp/src/filtering/flow_filter.cpp cpp/src/filtering/window_filter.cpp
                   cpp/src/filtering/ridge_filter.cpp)

# Lowest first: the linker keeps the first copy of a shared inline function, which must run everywhere.
set(levels baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm64")
  list(APPEND levels avx2 avx512)
  target_compile_definitions(phasecast_options INTERFACE PHASECAST_X86)
  if(MSVC)
    set(flags_avx2 /arch:AVX2)
    set(flags_avx512 /arch:AVX512)
  else()
    set(flags_avx2 -mavx2 -mfma)
    set(flags_avx512 ${flags_avx2} -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl)
  endif()
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 reports its own AVX-512 intrinsics (GCC bug 105593).
  list(APPEND flags_avx512 -Wno-maybe-uninitialized -Wno-uninitialized)
endif()

foreach(level IN LISTS levels)
  add_library(kernels_${level} OBJECT ${kernel_sources})
  target_link_libraries(kernels_${level} PRIVATE phasecast_options)
  target_compile_options(kernels_${level} PRIVATE ${flags_${level}})
  target_compile_definitions(kernels_${level} PRIVATE PHASECAST_LEVEL=${level})
  target_sources(phasecast PRIVATE $<TARGET_OBJECTS:kernels_${level}>)
endforeach()

if(NOT MSVC)
  # A fused multiply-add rounds differently, and would break ties and snap points differently on each processor.
  set_source_files_properties(cpp/src/neighbours/kernels.cpp cpp/src/neighbours/search.cpp cpp/src/fields/delaunay_walk.cpp
                              PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
endif()
# What the compiler does not inline is shared between the copies, so Eigen's temporaries need one layout in all.
set_source_files_properties(cpp/src/fields/delaunay_walk.cpp PROPERTIES COMPILE_DEFINITIONS EIGEN_MAX_STATIC_ALIGN_BYTES=16)
