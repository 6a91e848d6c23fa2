#include "server/config/token.hpp"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <cstring>

#include <fmt/format.h>

#include "protocol/words.hpp"
#include "server/process/exit.hpp"
#include "server/process/key_files.hpp"

namespace haricot::server {
namespace {

constexpr std::size_t min_token_size = 16;
constexpr std::size_t max_token_size = 1024;

}  // namespace

Token::Token(std::string_view text) {
  if (SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest_.data()) ==
      nullptr) {
    throw std::bad_alloc();
  }
}

Token Token::read(const std::string& path, std::string_view what) {
  const std::optional<std::string> file = key_files::read(path);
  if (!file) {
    throw BadUsage(fmt::format("cannot read {} {}: {}", what, path, std::strerror(errno)));
  }
  const std::string_view content =
      protocol::trim(protocol::without_byte_order_mark(*file), protocol::blanks_and_line_ends);
  if (content.size() < min_token_size || content.size() > max_token_size ||
      !std::ranges::all_of(content, [](char c) { return c > ' ' && c <= '~'; })) {
    throw BadUsage(fmt::format(
        "{} {} must hold one word of {} to {} printable ASCII characters, and not as UTF-16. Make "
        "one with: openssl rand -hex 32",
        what, path, min_token_size, max_token_size));
  }
  return Token(content);
}

Token Token::presented_in(std::string_view authorization) {
  const bool is_bearer = protocol::is_word(protocol::take_word(authorization), "bearer");
  protocol::skip_blanks(authorization);
  return Token(is_bearer ? authorization : "");
}

bool Token::operator==(const Token& other) const {
  return CRYPTO_memcmp(digest_.data(), other.digest_.data(), digest_.size()) == 0;
}

}  // namespace haricot::server
