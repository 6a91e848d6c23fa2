add_library(haricot-net STATIC
  admitter.cpp clock_steps.cpp configured_schedules.cpp connection.cpp hangups.cpp
  helper_thread.cpp identity.cpp keepalive.cpp listener.cpp peer_socket.cpp reactor.cpp
  reactor_handover.cpp tcp_state.cpp tls.cpp tls_channel.cpp unread_wait.cpp)
# The kernel's tcp.h cannot be included beside the C library's, which Asio uses.
set_source_files_properties(tcp_state.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(haricot-net
  PUBLIC haricot-config haricot-engine PRIVATE OpenSSL::SSL spdlog::spdlog Threads::Threads)
