# All that owns no socket, so that tests and the simulator can drive it.
add_library(haricot-engine STATIC
  commands/commands.cpp engine/engine.cpp process/memory.cpp engine/outbox.cpp report/reports.cpp engine/session.cpp commands/throttle.cpp)
target_link_libraries(haricot-engine PUBLIC haricot-binlog haricot-protocol PRIVATE spdlog::spdlog)
target_compile_definitions(haricot-engine PUBLIC HARICOT_VERSION="${PROJECT_VERSION}")

find_package(Boost 1.81 REQUIRED COMPONENTS json url)
find_package(OpenSSL 3 REQUIRED)
pkg_check_modules(SYSTEMD REQUIRED IMPORTED_TARGET libsystemd)

add_subdirectory(http)

add_executable(haricotd
  config/address.cpp config/config_file.cpp net/connection.cpp http/server.cpp net/listener.cpp binlog/log_tools.cpp main.cpp
  config/options.cpp process/process.cpp net/reactor.cpp binlog/startup.cpp process/systemd.cpp net/tls.cpp)
target_link_libraries(haricotd PRIVATE
  haricot-http Boost::url CLI11::CLI11 OpenSSL::SSL PkgConfig::SYSTEMD spdlog::spdlog
  Threads::Threads)
install(TARGETS haricotd)
