#include "tests/cluster/model/simulated_link.hpp"

namespace haricot::test {

std::unique_ptr<SimulatedLink> Port::accept() {
  if (backlog.empty()) {
    return nullptr;
  }
  auto link = std::move(backlog.front());
  backlog.pop_front();
  return link;
}

std::unique_ptr<SimulatedLink> SimulatedLink::dial(const Dial& dial) {
  auto ends = std::make_shared<Ends>();
  auto link = std::make_unique<SimulatedLink>(dial.timeline, ends, 0, dial.owner, dial.to);
  const char* cause = dial.route.state() == Route::State::rejecting ? "Connection refused"
                                                                    : "Connection reset by peer";
  link->circuit_ = dial.route.connect([ends, cause] {
    end((*ends)[0], cause);
    end((*ends)[1], cause);
  });
  link->circuit_->send(0, [dial, ends, circuit = link->circuit_.get()] {
    Port* port = dial.find_port();
    if (port == nullptr) {
      return circuit->send(1, [ends] { end((*ends)[0], "Connection refused"); });
    }
    auto accepted = std::make_unique<SimulatedLink>(dial.timeline, ends, 1, port->owner, dial.from);
    accepted->circuit_ = circuit->shared_from_this();
    port->backlog.push_back(std::move(accepted));
    port->owner->wake();
  });
  return link;
}

SimulatedLink::SimulatedLink(Timeline& timeline, std::shared_ptr<Ends> ends, std::size_t side,
                             std::shared_ptr<SocketOwner> owner, std::string address)
    : timeline_(timeline),
      ends_(std::move(ends)),
      side_(side),
      owner_(std::move(owner)),
      address_(std::move(address)) {
  (*ends_)[side_] = this;
}

SimulatedLink::~SimulatedLink() {
  (*ends_)[side_] = nullptr;
  circuit_->send(side_, [ends = ends_, other = 1 - side_] { end((*ends)[other], "End of file"); });
}

void SimulatedLink::send(std::string bytes) {
  for (std::size_t at = 0; at < bytes.size() && !owner_->killed;) {
    const std::size_t left = bytes.size() - at;
    const std::size_t size = timeline_.dice.one_in(4) ? 1 + timeline_.dice.below(left) : left;
    circuit_->send(side_, [ends = ends_, other = 1 - side_, piece = bytes.substr(at, size)] {
      if (SimulatedLink* link = (*ends)[other]; link != nullptr && !link->ended) {
        link->input += piece;
        link->owner_->wake();
      }
    });
    at += size;
  }
}

void SimulatedLink::end(SimulatedLink* link, const char* cause) {
  if (link != nullptr && !link->ended) {
    link->ended = cause;
    link->owner_->wake();
  }
}

}  // namespace haricot::test
