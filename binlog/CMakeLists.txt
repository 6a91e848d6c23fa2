add_library(haricot-disk STATIC posix_disk.cpp)
target_link_libraries(haricot-disk PRIVATE fmt::fmt)

add_subdirectory(format)
add_subdirectory(feed)
add_subdirectory(read)
add_subdirectory(write)
add_subdirectory(recover)
