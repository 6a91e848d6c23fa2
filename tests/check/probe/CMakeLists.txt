# Builds the library probe of the release in the folder RELEASE against an installed library.
cmake_minimum_required(VERSION 3.25)
project(ReleasedProbe LANGUAGES CXX)

find_package(GTest REQUIRED)
find_package(Haricot REQUIRED)
file(GLOB probes ${RELEASE}/tests/client/*_probe.cpp)
add_executable(library-probe ${probes})
target_include_directories(library-probe PRIVATE ${RELEASE})
target_link_libraries(library-probe PRIVATE Haricot::client GTest::gtest)
