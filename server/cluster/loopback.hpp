// A link in memory, from a leader's own relay to itself.
#pragma once

#include "server/cluster/relay/link.hpp"

namespace haricot::server::cluster {

class Loopback final : public Link {
 public:
  /// `news` is set whenever the other end is given something. It must outlast this end.
  explicit Loopback(bool& news) : news_(news) {}
  Loopback(const Loopback&) = delete;
  Loopback& operator=(const Loopback&) = delete;

  ~Loopback() override {
    if (other_ != nullptr) {
      other_->other_ = nullptr;
      other_->ended = "it has closed";
      news_ = true;
    }
  }

  void join(Loopback& other) {
    other_ = &other;
    other.other_ = this;
  }

  void send(std::string bytes) override {
    if (other_ != nullptr) {
      other_->input.empty() ? other_->input = std::move(bytes) : other_->input += bytes;
      news_ = true;
    }
  }

  std::string address() const override { return "this node"; }

 private:
  bool& news_;
  Loopback* other_ = nullptr;
};

}  // namespace haricot::server::cluster
