find_package(Boost 1.81 REQUIRED COMPONENTS json)
find_package(OpenSSL 3 REQUIRED)
include(CMakePackageConfigHelpers)

# The installed archive must suit any compiler and any shared object. So it holds plain, position-
# independent code, and its own copy of what it needs from protocol/.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_library(haricot-client-protocol OBJECT
  ../protocol/address.cpp ../protocol/backoff.cpp ../protocol/backup_fault.cpp
  ../protocol/backup_file.cpp ../protocol/command.cpp ../protocol/cron.cpp ../protocol/filter.cpp
  ../protocol/options.cpp ../protocol/rate.cpp ../protocol/reply.cpp ../protocol/reply_reader.cpp
  ../protocol/sizes.cpp ../protocol/times.cpp ../protocol/tube_settings.cpp)
target_link_libraries(haricot-client-protocol PRIVATE fmt::fmt Boost::headers)
set_target_properties(haricot-client-protocol PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_library(haricot-client STATIC
  address.cpp arguments.cpp backup_check.cpp client.cpp client_backup.cpp client_cluster.cpp
  client_groups.cpp client_keys.cpp client_mend.cpp client_operate.cpp client_put.cpp
  client_schedules.cpp client_search.cpp client_settings.cpp connection.cpp dial.cpp forbidden.cpp
  listing.cpp newer_commands.cpp nodes.cpp probe.cpp put_results.cpp reply_stream.cpp
  schedule_words.cpp selection.cpp servers.cpp stream.cpp text.cpp tls.cpp
  $<TARGET_OBJECTS:haricot-client-protocol>)
add_library(Haricot::client ALIAS haricot-client)
set_target_properties(haricot-client PROPERTIES EXPORT_NAME client)
target_sources(haricot-client PUBLIC FILE_SET HEADERS
  FILES haricot/client.hpp haricot/error.hpp haricot/servers.hpp haricot/values.hpp)
target_compile_features(haricot-client PUBLIC cxx_std_20)
target_link_libraries(haricot-client PRIVATE fmt::fmt OpenSSL::SSL $<BUILD_INTERFACE:Boost::headers>)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Haricot)
write_basic_package_version_file(HaricotConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS haricot-client EXPORT HaricotTargets COMPONENT library
  FILE_SET HEADERS COMPONENT library)
install(EXPORT HaricotTargets NAMESPACE Haricot:: DESTINATION ${package_folder} COMPONENT library)
install(FILES HaricotConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/HaricotConfigVersion.cmake
  DESTINATION ${package_folder} COMPONENT library)

add_subdirectory(command)
