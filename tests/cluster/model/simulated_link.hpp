// A byte stream over a `Route`, between two nodes or between a client and its node. It delivers the
// bytes in pieces, cut anywhere.
#pragma once

#include "server/cluster/relay/link.hpp"
#include "tests/cluster/model/route.hpp"

namespace haricot::test {

class SimulatedLink;

/// A port that a process listens on. The kernel accepts for it, also while it is frozen.
struct Port {
  std::shared_ptr<SocketOwner> owner;
  std::deque<std::unique_ptr<SimulatedLink>> backlog;

  /// Null if there is none.
  std::unique_ptr<SimulatedLink> accept();
};

class SimulatedLink final : public server::cluster::Link {
 public:
  struct Dial {
    Timeline& timeline;
    Route& route;
    std::shared_ptr<SocketOwner> owner;
    std::string from;
    std::string to;
    /// Asked when the call arrives. Null refuses it.
    std::function<Port*()> find_port;
  };

  static std::unique_ptr<SimulatedLink> dial(const Dial& dial);

  /// The two ends, each for as long as it exists.
  using Ends = std::array<SimulatedLink*, 2>;

  SimulatedLink(Timeline& timeline, std::shared_ptr<Ends> ends, std::size_t side,
                std::shared_ptr<SocketOwner> owner, std::string address);
  SimulatedLink(const SimulatedLink&) = delete;
  SimulatedLink& operator=(const SimulatedLink&) = delete;
  ~SimulatedLink() override;

  void send(std::string bytes) override;
  std::string address() const override { return address_; }

 private:
  static void end(SimulatedLink* link, const char* cause);

  Timeline& timeline_;
  std::shared_ptr<Ends> ends_;
  std::size_t side_;
  std::shared_ptr<SocketOwner> owner_;
  std::string address_;
  std::shared_ptr<Circuit> circuit_;
};

}  // namespace haricot::test
