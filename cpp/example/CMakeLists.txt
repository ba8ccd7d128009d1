# cmake -S cpp/example -B build/example -DCMAKE_BUILD_TYPE=Release
# cmake --build build/example --parallel 2 && build/example/example
cmake_minimum_required(VERSION 3.18...4.0)
project(example LANGUAGES CXX)

add_subdirectory(../anyglm anyglm)
add_executable(example example.cpp)
target_link_libraries(example PRIVATE anyglm::anyglm)
