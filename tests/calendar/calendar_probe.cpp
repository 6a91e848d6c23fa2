// For each line `ZONE MILLISECONDS COUNT EXPRESSION` of its input, prints a line with that many
// next times, or with the word for why there are none.
#include <iostream>

#include "server/calendar/calendar.hpp"

namespace haricot::server::calendar {
namespace {

void print_times(const protocol::Cron& cron, const std::string& zone, WallTime after, int count) {
  for (; count > 0; --count) {
    const auto next = next_time(cron, zone, after);
    if (!next) {
      std::cout << "tz";
      return;
    }
    after = *next;
    std::cout << local_text(after, zone) << ' ';
  }
}

void answer_lines() {
  std::string zone;
  std::int64_t after = 0;
  int count = 0;
  for (std::string text; std::getline(std::cin >> zone >> after >> count, text);) {
    const auto parsed = protocol::parse_cron(text);
    if (const auto* cron = std::get_if<protocol::Cron>(&parsed)) {
      print_times(*cron, zone, WallTime(std::chrono::milliseconds(after)), count);
    } else if (const auto* fault = std::get_if<protocol::CronFault>(&parsed)) {
      std::cout << fault->field;
    }
    std::cout << '\n';
  }
}

}  // namespace
}  // namespace haricot::server::calendar

int main() {
  std::cin.tie(nullptr);
  haricot::server::calendar::answer_lines();
}
