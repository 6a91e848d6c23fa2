#include "tests/cluster/load/lone_server.hpp"

#include <boost/algorithm/string/replace.hpp>

namespace haricot::test {
namespace {

/// Without the keys that tell of times, places, or events since the leader took the lead.
protocol::YamlDocument lasting_part(std::string_view yaml) {
  protocol::YamlDocument document = protocol::parse_yaml(yaml).value();
  std::erase_if(document.map, [](const auto& pair) {
    constexpr std::array passing = {"id",        "age",          "time-left", "file",
                                    "worker",    "cmd-",         "total-",    "pause-time-left",
                                    "failed-at", "next-job-wait"};
    return std::ranges::any_of(passing, [&](auto key) { return pair.first.starts_with(key); });
  });
  return document;
}

}  // namespace

std::optional<std::string> LoneServer::contradict(const Operation& operation,
                                                  const Reply& clusters) {
  output_.clear();
  engine_.set_time(queue_.now() + 1us, {});
  session_.receive(translate(operation));
  for (engine_.settle(); engine_.next_deadline() <= queue_.now();) {
    engine_.run_turn();
  }
  return agree(operation, read_reply(output_).value(), clusters) ? std::nullopt
                                                                 : std::optional(output_);
}

std::string LoneServer::translate(const Operation& operation) const {
  std::string line = operation.line;
  const std::string naming_job =
      std::string(protocol::row_of(operation.verb).name) + " " + std::to_string(operation.job);
  if (!operation.is_put() && !operation.is_reserve() && operation.job != 0 &&
      line.starts_with(naming_job)) {
    boost::replace_first(line, std::to_string(operation.job),
                         std::to_string(ids_.at(operation.job)));
  }
  if (const std::size_t at = line.find("mark="); at != std::string::npos) {
    line = line.substr(0, at + 5) + marks_.at(line.substr(at + 5));
  }
  return line + "\r\n" + (operation.size > 0 ? operation.block() + "\r\n" : "");
}

bool LoneServer::agree(const Operation& operation, const Reply& own, const Reply& clusters) {
  if (own.line.status != clusters.line.status) {
    return false;
  }
  switch (own.line.status) {
    case Status::inserted:
      return ids_.emplace(operation.job, own.line.number.value()).second;
    case Status::marked:
      marks_.insert_or_assign(std::string(clusters.line.word), own.line.word);
      return true;
    case Status::exists:
    case Status::found:
    case Status::reserved:
      return ids_[operation.job] == own.line.number && own.block == clusters.block;
    case Status::ok: {
      const protocol::YamlDocument one = lasting_part(own.block);
      const protocol::YamlDocument other = lasting_part(clusters.block);
      return one.map == other.map && one.names == other.names;
    }
    default:
      return own.line.number == clusters.line.number && own.line.word == clusters.line.word;
  }
}

void LoneServer::resume() {
  for (std::array<std::string_view, 1> piece; session_.output(piece) > 0;) {
    output_ += piece[0];
    session_.sent(piece[0].size());
  }
}

}  // namespace haricot::test
