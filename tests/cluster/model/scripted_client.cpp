#include "tests/cluster/model/scripted_client.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "protocol/command.hpp"
#include "tests/cluster/load/reply.hpp"

namespace haricot::test {
namespace {

/// A block is taken to have no `|` in it.
std::size_t count_requests(std::string_view requests) {
  const std::string lines = fmt::format("|{}|", requests);
  std::size_t count = 0;
  for (std::size_t at = 0; at + 1 < lines.size(); at = lines.find('|', at + 1), ++count) {
    const std::string_view line = std::string_view(lines).substr(at + 1);
    const auto* command = protocol::find_command(line.substr(0, line.find_first_of(" |")));
    if (command != nullptr && command->has_block) {
      at = std::min(lines.find('|', at + 1), lines.size() - 2);
    }
  }
  return count;
}

}  // namespace

std::string ScriptedClient::operator()(std::string_view requests) {
  send(requests);
  return replies();
}

void ScriptedClient::send(std::string_view requests) {
  unanswered_ += count_requests(requests);
  send_raw(boost::replace_all_copy(std::string(requests), "|", "\r\n") + "\r\n");
}

std::string ScriptedClient::replies(Time limit) {
  std::size_t whole = 0;
  const auto has_all = [&] {
    while (const auto reply = read_reply(std::string_view(link_->input).substr(whole))) {
      whole += reply->size;
      unanswered_ -= std::min<std::size_t>(unanswered_, 1);
    }
    return unanswered_ == 0 || is_closed();
  };
  timeline_.run_until(has_all, limit);
  std::string text = boost::replace_all_copy(link_->input.substr(0, whole), "\r\n", "|");
  link_->input.erase(0, whole);
  return text.substr(0, text.size() - 1);
}

std::string ScriptedClient::figures(std::string_view request,
                                    std::initializer_list<const char*> keys) {
  const std::string reply = (*this)(request);
  std::string values;
  for (const char* key : keys) {
    values.append(values.empty() ? "" : " ").append(yaml_value(reply, key).value_or("?"));
  }
  return values;
}

}  // namespace haricot::test
