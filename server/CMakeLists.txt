# All that owns no socket, so that tests and the simulator can drive it.
add_library(haricot-engine STATIC
  commands.cpp engine.cpp memory.cpp outbox.cpp reports.cpp session.cpp throttle.cpp)
target_link_libraries(haricot-engine PUBLIC haricot-binlog haricot-protocol PRIVATE spdlog::spdlog)
target_compile_definitions(haricot-engine PUBLIC HARICOT_VERSION="${PROJECT_VERSION}")

find_package(Boost 1.81 REQUIRED COMPONENTS json url)
find_package(OpenSSL 3 REQUIRED)
pkg_check_modules(SYSTEMD REQUIRED IMPORTED_TARGET libsystemd)

add_subdirectory(http)

add_executable(haricotd
  address.cpp config_file.cpp connection.cpp http/server.cpp listener.cpp log_tools.cpp main.cpp
  options.cpp process.cpp reactor.cpp startup.cpp systemd.cpp tls.cpp)
target_link_libraries(haricotd PRIVATE
  haricot-http Boost::url CLI11::CLI11 OpenSSL::SSL PkgConfig::SYSTEMD spdlog::spdlog
  Threads::Threads)
install(TARGETS haricotd)
