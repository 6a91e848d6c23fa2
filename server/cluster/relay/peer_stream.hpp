// Messages over a link. Each is a byte for its kind, four for its length, and its fields.
//
// First each side sends a challenge, and answers the other's with a proof that it knows the
// cluster's secret. The secret itself is never sent.
#pragma once

#include <functional>

#include "server/cluster/relay/link.hpp"
#include "server/cluster/relay/messages.hpp"

namespace haricot::server::cluster {

using Random = std::function<std::uint64_t()>;

/// 32 bytes.
std::string random_key(const Random& random);

class PeerStream {
 public:
  enum class Side : std::uint8_t { relay, leader };

  struct Frame {
    message::Kind kind;
    /// Good until the next `receive`.
    std::string_view bytes;
  };

  /// Both sides must have the head of the same leader.
  PeerStream(std::unique_ptr<Link> link, Side side, const Head& head, const Random& random,
             TimePoint now);

  /// The next whole message, once the other side is trusted.
  std::optional<Frame> receive(TimePoint now);
  bool is_trusted() const { return is_trusted_; }

  /// `more_fields` are encoded already.
  template <class Message>
  void send(message::Kind kind, const Message& message, std::string_view more_fields = {}) {
    const std::size_t start = begin_frame(kind);
    codec::append(output_, message);
    output_ += more_fields;
    end_frame(start);
  }
  void send_encoded(message::Kind kind, std::string_view fields = {});
  /// Passes all that has been sent to the link.
  void flush();
  bool has_output() const { return !output_.empty(); }

  /// If the bytes are malformed it gives nothing, and the stream has failed.
  template <class Message>
  std::optional<Message> decode(const Frame& frame) {
    std::optional<Message> message = codec::decode<Message>(frame.bytes);
    if (!message) {
      fail("it sent a malformed message");
    }
    return message;
  }
  void fail(std::string cause) { failure_ = std::move(cause); }

  /// Why it is of no more use, if it is not. For after `receive` has given nothing.
  std::optional<std::string> failure(TimePoint now) const;
  /// Whether the other end has closed or refused it, rather than fallen silent.
  bool has_ended() const { return link_->ended.has_value(); }
  std::string address() const { return link_->address(); }

 private:
  std::size_t begin_frame(message::Kind kind);
  void end_frame(std::size_t start);
  std::optional<Frame> next_frame(TimePoint now);
  void shake_hands(const Frame& frame);
  std::string proof_of(Side prover) const;

  std::unique_ptr<Link> link_;
  Side side_;
  std::string secret_;
  LeaderId leader_;
  std::string own_challenge_;
  std::string their_challenge_;
  bool is_trusted_ = false;
  std::optional<std::string> failure_;

  /// Of the link's input: how much has been given as frames, and how much there was last time.
  std::size_t taken_ = 0;
  std::size_t seen_ = 0;
  TimePoint heard_at_;
  std::string output_;
};

}  // namespace haricot::server::cluster
