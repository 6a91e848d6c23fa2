# Builds the library probe of the release in the folder RELEASE against an installed library.
cmake_minimum_required(VERSION 3.25)
project(ReleasedProbe LANGUAGES CXX)

find_package(GTest REQUIRED)
find_package(Haricot REQUIRED)
add_executable(library-probe ${RELEASE}/tests/client/library_probe.cpp)
target_link_libraries(library-probe PRIVATE Haricot::client GTest::gtest)
