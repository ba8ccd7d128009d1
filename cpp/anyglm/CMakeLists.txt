# The library. It sees no Python headers, so a second `pip install` compiles only the bindings.

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/kernel/passes\\.cpp$")
add_library(anyglm OBJECT ${sources})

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
macro(add_kernel variant)
  add_library(kernel_${variant} OBJECT kernel/passes.cpp)
  target_compile_definitions(kernel_${variant} PRIVATE ANYGLM_VARIANT=${variant})
  target_compile_options(kernel_${variant} PRIVATE -O3 -ffp-contract=fast ${ARGN})
  list(APPEND kernels kernel_${variant})
endmacro()

add_kernel(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  add_kernel(avx2 -mavx2 -mfma)
  add_kernel(avx512 -mavx512f -mavx512dq -mavx512vl -mfma)
  set_source_files_properties(kernel/dispatch.cpp
                              PROPERTIES COMPILE_DEFINITIONS ANYGLM_X86_VARIANTS)
endif()
set(ANYGLM_KERNELS ${kernels} PARENT_SCOPE)
