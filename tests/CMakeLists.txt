find_package(Boost 1.81 REQUIRED COMPONENTS json)
find_package(GTest REQUIRED)
include(GoogleTest)

# One test program for each folder of the source.
function(haricot_add_tests name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES} GTest::gmock_main)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)
endfunction()

add_subdirectory(protocol)
add_subdirectory(storage)
add_subdirectory(binlog)
add_subdirectory(server)
add_subdirectory(http)
add_subdirectory(client)
add_subdirectory(simulator)
