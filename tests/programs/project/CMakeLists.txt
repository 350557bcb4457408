cmake_minimum_required(VERSION 3.18)
project(field CUDA)

add_library(relax STATIC relax.cu)
target_include_directories(relax PUBLIC include)
add_executable(field main.cu)
target_compile_definitions(field PRIVATE START=2)
target_link_libraries(field relax)
set_target_properties(relax field PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_RUNTIME_LIBRARY Static)
