// Puts two jobs and works them: mailer [SERVER]
#include <iostream>

#include "haricot/client.hpp"

int main(int argc, char** argv) try {
  haricot::Client queue(argc > 1 ? argv[1] : "127.0.0.1:11300");

  for (const char* address : {"ada@example.com", "nobody"}) {
    // The key makes the put safe to repeat, which the client does if the reply is lost.
    if (!queue.put({.tube = "emails", .body = address, .key = address}).stored()) {
      std::cerr << "could not queue " << address << '\n';
      return 1;
    }
  }

  queue.watch("emails");
  queue.ignore("default");
  while (const auto reserved = queue.reserve(std::chrono::seconds(0))) {
    const haricot::Job& job = reserved.job;
    if (job.body.find('@') == std::string::npos) {
      queue.fail(job.id, "not an address", {.max_attempts = 3, .backoff = "linear:30"});
    } else {
      std::cout << "sent to " << job.body << '\n';
      queue.delete_job(job.id);
    }
  }
} catch (const haricot::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
