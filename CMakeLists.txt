# The Python module. cpp/anyglm also builds by itself, as cpp/example shows.
cmake_minimum_required(VERSION 3.18...4.0)
project(anyglm_python LANGUAGES CXX)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

add_subdirectory(cpp/anyglm)

file(GLOB bindings CONFIGURE_DEPENDS cpp/bindings/*.cpp)
pybind11_add_module(_core NO_EXTRAS ${bindings})
compile_as_anyglm(_core)
set_target_properties(_core PROPERTIES UNITY_BUILD ${ANYGLM_UNITY} UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(_core PRIVATE anyglm::anyglm)
if(MINGW) # so that the module needs none of the compiler's own DLLs
  target_link_options(_core PRIVATE -static)
endif()

install(TARGETS _core LIBRARY DESTINATION anyglm)
