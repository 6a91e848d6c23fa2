find_package(Boost 1.81 REQUIRED COMPONENTS json url)
find_package(OpenSSL 3 REQUIRED)
pkg_check_modules(JEMALLOC REQUIRED IMPORTED_TARGET jemalloc>=5.3)
pkg_check_modules(SYSTEMD REQUIRED IMPORTED_TARGET libsystemd)
add_compile_definitions(HARICOT_VERSION="${PROJECT_VERSION}")
# So that Asio allocates with `new`, and shares in the ballast when memory runs out.
add_compile_definitions(BOOST_ASIO_DISABLE_STD_ALIGNED_ALLOC BOOST_ASIO_DISABLE_BOOST_ALIGN)

# For large code that no job passes through. GCC has one budget for inlining in the whole program,
# and CLI11 and Beast would use it up.
function(haricot_optimise_for_size target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-Os>)
endfunction()

# Each folder needs only those before it.
foreach(folder
    codec process calendar commands config report engine backup binlog net http cluster handover)
  add_subdirectory(${folder})
endforeach()

add_executable(haricotd main.cpp)
target_link_libraries(haricotd
  PRIVATE haricot-backup haricot-cluster-net haricot-handover haricot-http-wire spdlog::spdlog)
install(TARGETS haricotd)
