// Makes a key of any bytes: `sha256:` and 64 hex digits.
#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace haricot::storage::text {

class Digest {
 public:
  Digest();

  /// Takes up to `most` bytes more of `all`, which must be the same each time. True at its end.
  bool advance(std::string_view all, std::size_t most = SIZE_MAX);
  /// After that.
  const std::string& key() const { return key_; }

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> state_;
  std::size_t taken_ = 0;
  std::string key_;
};

std::string digest_of(std::string_view bytes);

}  // namespace haricot::storage::text
