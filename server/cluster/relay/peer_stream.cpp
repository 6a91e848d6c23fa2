#include "server/cluster/relay/peer_stream.hpp"

#include <openssl/crypto.h>
#include <openssl/hmac.h>

#include <boost/endian/conversion.hpp>
#include <fmt/format.h>

namespace haricot::server::cluster {
namespace {

using message::Kind;

constexpr std::size_t frame_header_size = 5;
constexpr std::size_t key_size = 32;
/// Input that has held a large message gives its memory back.
constexpr std::size_t usual_input_size = 1 << 20;

const unsigned char* as_bytes(const char* text) {
  return reinterpret_cast<const unsigned char*>(text);
}

}  // namespace

std::string random_key(const Random& random) {
  std::string key(key_size, '\0');
  for (std::size_t offset = 0; offset < key_size; offset += sizeof(std::uint64_t)) {
    boost::endian::store_big_u64(reinterpret_cast<unsigned char*>(&key[offset]), random());
  }
  return key;
}

PeerStream::PeerStream(std::unique_ptr<Link> link, Side side, const Head& head,
                       const Random& random, TimePoint now)
    : link_(std::move(link)),
      side_(side),
      secret_(head.secret),
      leader_(head.leader),
      own_challenge_(random_key(random)),
      heard_at_(now) {
  send_encoded(Kind::challenge, own_challenge_);
}

std::size_t PeerStream::begin_frame(Kind kind) {
  const std::size_t start = output_.size();
  output_.append(frame_header_size, static_cast<char>(kind));
  return start;
}

void PeerStream::end_frame(std::size_t start) {
  const auto size = static_cast<std::uint32_t>(output_.size() - start - frame_header_size);
  boost::endian::store_big_u32(reinterpret_cast<unsigned char*>(&output_[start + 1]), size);
}

void PeerStream::send_encoded(Kind kind, std::string_view fields) {
  const std::size_t start = begin_frame(kind);
  output_ += fields;
  end_frame(start);
}

void PeerStream::flush() {
  if (!output_.empty()) {
    link_->send(std::exchange(output_, {}));
  }
}

std::optional<PeerStream::Frame> PeerStream::receive(TimePoint now) {
  std::optional<Frame> frame = next_frame(now);
  for (; frame && !is_trusted_; frame = next_frame(now)) {
    shake_hands(*frame);
  }
  return frame;
}

std::optional<PeerStream::Frame> PeerStream::next_frame(TimePoint now) {
  std::string& input = link_->input;
  // Part of a long message is a sign of life too, but only from one that is trusted.
  heard_at_ = input.size() != seen_ && is_trusted_ ? now : heard_at_;
  const std::string_view rest = std::string_view(input).substr(taken_);
  if (rest.size() >= frame_header_size && !failure_) {
    const std::size_t size = boost::endian::load_big_u32(as_bytes(&rest[1]));
    if (!is_trusted_ && size != key_size) {
      fail("it is not a Haricot node");
    } else if (rest.size() - frame_header_size >= size) {
      taken_ += frame_header_size + size;
      return Frame{static_cast<Kind>(rest[0]), rest.substr(frame_header_size, size)};
    }
  }
  if (taken_ > 0 && input.erase(0, std::exchange(taken_, 0)).size() < usual_input_size &&
      input.capacity() > 2 * usual_input_size) {
    input.shrink_to_fit();
  }
  seen_ = input.size();
  return std::nullopt;
}

void PeerStream::shake_hands(const Frame& frame) {
  if (frame.kind == Kind::challenge && their_challenge_.empty()) {
    their_challenge_ = frame.bytes;
    return send_encoded(Kind::proof, proof_of(side_));
  }
  const std::string expected = proof_of(side_ == Side::relay ? Side::leader : Side::relay);
  is_trusted_ = frame.kind == Kind::proof && !their_challenge_.empty() &&
                CRYPTO_memcmp(frame.bytes.data(), expected.data(), key_size) == 0;
  link_->is_proven = is_trusted_;
  if (!is_trusted_) {
    fail("it is not a node of this cluster, or has yet to learn who leads");
  }
}

// It names the side, so that neither can pass the other's proof back as its own.
std::string PeerStream::proof_of(Side prover) const {
  const bool is_relay = side_ == Side::relay;
  const std::string text = fmt::format(
      "{} {} {}{}", prover == Side::relay ? "relay" : "leader", static_cast<std::uint64_t>(leader_),
      is_relay ? own_challenge_ : their_challenge_, is_relay ? their_challenge_ : own_challenge_);
  std::string proof(key_size, '\0');
  storage::invariant(
      HMAC(EVP_sha256(), secret_.data(), static_cast<int>(secret_.size()), as_bytes(text.data()),
           text.size(), reinterpret_cast<unsigned char*>(proof.data()), nullptr) != nullptr,
      "OpenSSL has no HMAC-SHA256");
  return proof;
}

std::optional<std::string> PeerStream::failure(TimePoint now) const {
  if (failure_ || link_->ended) {
    return failure_ ? failure_ : link_->ended;
  }
  return now - heard_at_ > message::longest_silence ? std::optional("it does not answer")
                                                    : std::nullopt;
}

}  // namespace haricot::server::cluster
