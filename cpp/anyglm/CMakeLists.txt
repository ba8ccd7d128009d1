# The library anyglm::anyglm. It sees no Python headers.
cmake_minimum_required(VERSION 3.18...4.0)
project(anyglm LANGUAGES CXX)

option(ANYGLM_WERROR "Treat compiler warnings as errors" OFF)
option(ANYGLM_UNITY "Compile each folder as one unit; OFF makes rebuilds quicker" ON)
set(ANYGLM_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(MSVC)
  message(FATAL_ERROR "anyglm needs GCC or Clang. On Windows, install MinGW-w64's GCC and set "
                      "CMAKE_GENERATOR=Ninja and CXX=g++: see docs/reference/install.md")
endif()

# What any code that includes the headers must be compiled with.
add_library(anyglm_headers INTERFACE)
get_filename_component(root ${CMAKE_CURRENT_SOURCE_DIR} DIRECTORY)
target_include_directories(anyglm_headers INTERFACE ${root})
target_include_directories(anyglm_headers SYSTEM INTERFACE ${root}/third_party/eigen)
target_compile_features(anyglm_headers INTERFACE cxx_std_17)
# Outside the kernel, processors with fused multiply-add must round as the error bounds assume.
target_compile_options(anyglm_headers INTERFACE -ffp-contract=off)
if(ANYGLM_SANITIZE)
  target_compile_options(anyglm_headers INTERFACE -fsanitize=${ANYGLM_SANITIZE}
                         -fno-sanitize-recover=all -g1 -O1)
  target_link_options(anyglm_headers INTERFACE -fsanitize=${ANYGLM_SANITIZE})
endif()

function(compile_as_anyglm target)
  # Optimisation across units would mix code built for different instruction sets.
  set_target_properties(${target} PROPERTIES
    CXX_STANDARD 17 CXX_EXTENSIONS OFF CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
    POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF)
  target_compile_options(${target} PRIVATE -Wall -Wextra -fno-math-errno $<$<CONFIG:Release>:-O2>
                         $<$<BOOL:${ANYGLM_WERROR}>:-Werror> $<$<BOOL:${MINGW}>:-Wa,-mbig-obj>)
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/kernel/passes\\.cpp$")
add_library(anyglm STATIC ${sources})
add_library(anyglm::anyglm ALIAS anyglm)
compile_as_anyglm(anyglm)
find_package(Threads REQUIRED)
target_link_libraries(anyglm PUBLIC anyglm_headers Threads::Threads)

# Each folder is compiled as one unit, so that Eigen is instantiated once for it, and the smallest
# join a neighbour. Names private to a file must therefore be unique within its unit.
set(unit_of_families common)
set(unit_of_spaces common)
set(unit_of_kernel common)
set(unit_of_linalg subproblem)
set(unit_of_serving baselines)
set(unit_of_sim policies)
set(unit_of_beliefs rules)
set(unit_of_focused betting)
set(unit_of_signs betting)
set_target_properties(anyglm PROPERTIES UNITY_BUILD ${ANYGLM_UNITY} UNITY_BUILD_MODE GROUP)
foreach(source ${sources})
  get_filename_component(folder ${source} DIRECTORY)
  get_filename_component(folder ${folder} NAME)
  if(DEFINED unit_of_${folder})
    set(folder ${unit_of_${folder}})
  endif()
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()

# The passes over the rows are compiled once per instruction set and chosen at run time.
function(add_kernel variant)
  set(kernel anyglm_kernel_${variant})
  add_library(${kernel} OBJECT kernel/passes.cpp)
  compile_as_anyglm(${kernel})
  target_link_libraries(${kernel} PRIVATE anyglm_headers)
  target_compile_definitions(${kernel} PRIVATE ANYGLM_VARIANT=${variant})
  target_compile_options(${kernel} PRIVATE ${ARGN})
  target_sources(anyglm PRIVATE $<TARGET_OBJECTS:${kernel}>)
endfunction()
# A file's options come last, and so overrule those of its target.
set_source_files_properties(kernel/passes.cpp PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=fast")

add_kernel(baseline)
# The compiler is asked, because a Mac may build for another processor than its own.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ cstddef ANYGLM_FOR_X86)
if(ANYGLM_FOR_X86)
  # On Windows GCC spills AVX registers to a stack that it has not aligned (GCC bug 54412).
  if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    set(unaligned -Wa,-muse-unaligned-vector-move)
  endif()
  add_kernel(avx2 -mavx2 -mfma ${unaligned})
  add_kernel(avx512 -mavx512f -mavx512dq -mavx512vl -mfma ${unaligned})
  set_source_files_properties(kernel/dispatch.cpp
                              PROPERTIES COMPILE_DEFINITIONS ANYGLM_X86_VARIANTS)
endif()
