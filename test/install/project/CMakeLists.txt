cmake_minimum_required(VERSION 3.20)
project(user CXX)
find_package(Gears 0.1 REQUIRED)

add_executable(scale)
gears_target_sources(scale scale.gear)
target_include_directories(scale PRIVATE include)
target_compile_options(scale PRIVATE "$<$<COMPILE_LANGUAGE:C>:SHELL:-D SCALE=3>")
set_property(TARGET scale PROPERTY C_COMPILER_LAUNCHER env)

add_subdirectory(library)
add_executable(caller caller.cpp)
target_link_libraries(caller PRIVATE bump)

if(TARGET Gears::mpi)
  add_executable(ranks)
  gears_target_sources(ranks MPI ranks.gear)
endif()
