#include "storage/text/digest.hpp"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>

#include <fmt/ranges.h>

namespace haricot::storage::text {

Digest::Digest() : state_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  if (!state_ || EVP_DigestInit_ex(state_.get(), EVP_sha256(), nullptr) != 1) {
    throw std::bad_alloc();
  }
}

bool Digest::advance(std::string_view all, std::size_t most) {
  if (key_.empty()) {
    const std::string_view piece = all.substr(taken_, most);
    EVP_DigestUpdate(state_.get(), piece.data(), piece.size());
    taken_ += piece.size();
  }
  if (key_.empty() && taken_ == all.size()) {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> sum{};
    EVP_DigestFinal_ex(state_.get(), sum.data(), nullptr);
    key_ = fmt::format("sha256:{:02x}", fmt::join(sum, ""));
  }
  return !key_.empty();
}

std::string digest_of(std::string_view bytes) {
  Digest digest;
  digest.advance(bytes);
  return digest.key();
}

}  // namespace haricot::storage::text
