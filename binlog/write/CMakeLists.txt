add_library(haricot-binlog-write STATIC
  appender.cpp body_writer.cpp compactor.cpp disk_task.cpp live_index.cpp live_index_image.cpp
  log.cpp pager.cpp space.cpp stored_bodies.cpp syncer.cpp writer.cpp)
target_link_libraries(haricot-binlog-write PUBLIC haricot-binlog-read PRIVATE fmt::fmt)
