// However a byte stream is cut up, the reader must find the same requests in it, and must never
// ask its caller to hold more than one request's worth.
#include <cstdlib>

#include "tests/protocol/feeder.hpp"

using haricot::protocol::Feeder;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  constexpr std::size_t max_job_size = 100;
  constexpr std::size_t max_held =
      haricot::protocol::max_line + 2 + max_job_size + haricot::protocol::max_error_size + 2;
  const std::string_view input(reinterpret_cast<const char*>(data), size);

  Feeder whole(max_job_size);
  whole.feed(input);
  // Each piece makes the feeder copy what it holds, so long inputs get longer pieces.
  for (const std::size_t piece_size : {1 + size / 512, 2 + size % 13, 1 + size / 2}) {
    Feeder split(max_job_size);
    split.feed(input, piece_size);
    if (split.requests() != whole.requests() || split.held() > max_held + piece_size) {
      std::abort();
    }
  }
  return 0;
}
