add_library(haricot-engine STATIC
  commit_gate.cpp engine.cpp inbox.cpp name_list.cpp outbox.cpp relaying.cpp session.cpp
  session_image.cpp text_reply.cpp)
target_link_libraries(haricot-engine
  PUBLIC haricot-report PRIVATE haricot-process spdlog::spdlog)
