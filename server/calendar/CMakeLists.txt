# Debian's cctz comes with no files for CMake or pkg-config.
find_path(HARICOT_CCTZ_HEADERS cctz/time_zone.h REQUIRED)
find_library(HARICOT_CCTZ cctz REQUIRED)
add_library(haricot-calendar STATIC calendar.cpp zones.cpp)
target_include_directories(haricot-calendar SYSTEM PRIVATE ${HARICOT_CCTZ_HEADERS})
target_link_libraries(haricot-calendar PUBLIC haricot-protocol PRIVATE ${HARICOT_CCTZ})
