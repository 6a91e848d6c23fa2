// A client for tests that are written as transcripts. In requests and replies, `|` stands for CRLF,
// and the last one is left out.
#pragma once

#include "tests/cluster/model/simulated_link.hpp"

namespace haricot::test {

class ScriptedClient {
 public:
  ScriptedClient(Timeline& timeline, std::unique_ptr<SimulatedLink> link)
      : timeline_(timeline), link_(std::move(link)) {}

  /// Sends, and gives the `replies`.
  std::string operator()(std::string_view requests);
  /// No time passes in these two. The second sends its bytes as they are, and expects no reply.
  void send(std::string_view requests);
  void send_raw(std::string bytes) { link_->send(std::move(bytes)); }

  /// Runs the cluster until each request has its reply, the connection ends or `limit` has passed.
  /// Gives all that has come since the last look.
  std::string replies(Time limit = 30s);
  /// The values of some keys in a stats reply, with spaces between them. A missing one is `?`.
  std::string figures(std::string_view request, std::initializer_list<const char*> keys);

  /// Whether its node has closed the connection.
  bool is_closed() const { return link_->ended.has_value(); }
  /// Nothing else may be called after this.
  void close() { link_.reset(); }

 private:
  Timeline& timeline_;
  std::unique_ptr<SimulatedLink> link_;
  std::size_t unanswered_ = 0;
};

}  // namespace haricot::test
