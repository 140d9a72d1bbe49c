cmake_minimum_required(VERSION 3.20)
project(phasecast_example LANGUAGES CXX)

find_package(phasecast REQUIRED)
add_executable(tour tour.cpp)
target_link_libraries(tour PRIVATE phasecast::phasecast)
