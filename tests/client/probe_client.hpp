// What the probes of the library share: their server, and results in forms that can be compared.
#pragma once

#include <cstdlib>

#include <gtest/gtest.h>

#include "haricot/client.hpp"

namespace haricot {

using namespace std::chrono_literals;
using Put = PutResult::Outcome;

inline Client connect(ClientOptions options = {}) {
  const char* address = std::getenv("HARICOT_SERVER");
  return Client(address != nullptr ? address : "", std::move(options));
}

inline std::optional<Error::Kind> error_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.kind();
  }
  return std::nullopt;
}

inline std::string text_of(const std::optional<Stats>& stats, std::string_view key) {
  return stats ? std::string(stats->text(key)) : "no stats";
}

inline std::string body_of(const std::optional<Job>& job) {
  return job ? job->body : "no job";
}

}  // namespace haricot
