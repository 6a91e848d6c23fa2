#include "client/forbidden.hpp"

#include <fmt/format.h>

#include "protocol/command.hpp"

namespace haricot::client {
namespace {

using protocol::Need;

/// Such as "lacks the right `work` or `inspect`".
std::string lack_of(protocol::RightSet rights) {
  if (rights == protocol::right::any) {
    return "gives no right";
  }
  std::string text;
  for (std::size_t bit = 0; bit < protocol::right::names.size(); ++bit) {
    if ((rights >> bit & 1) != 0) {
      text += fmt::format("{} `{}`", text.empty() ? "lacks the right" : " or",
                          protocol::right::names.at(bit));
    }
  }
  return text;
}

std::string object_of(Need::On on, const protocol::Command& command, std::string_view used) {
  const protocol::Options* options = command.options.get();
  switch (on) {
    case Need::On::used_tube:
      return fmt::format(" on {}", options && !options->tube.empty() ? options->tube : used);
    case Need::On::tube:
      return fmt::format(" on {}{}",
                         command.tube == protocol::all_tubes ? "its tubes" : command.tube,
                         options && !options->to.empty() ? " or on " + options->to : "");
    case Need::On::name:
      return fmt::format(" on {}", command.tube);
    case Need::On::job:
      return fmt::format(" on the tube of job {}{}{}", command.id,
                         command.tube.empty() ? "" : " or on ", command.tube);
    case Need::On::schedule:
      return fmt::format(" on the tube of schedule {}", command.name);
    case Need::On::server:
      return " on all tubes (*)";
    default:
      return "";
  }
}

}  // namespace

bool is_forbidden(std::string_view request, protocol::Status status) {
  const protocol::CommandRow* row = protocol::find_command(protocol::take_word(request));
  if (row == nullptr || row->need.on == Need::On::nothing) {
    return false;
  }
  return status == (protocol::is_classic(row->verb) ? protocol::Status::bad_format
                                                    : protocol::Status::forbidden);
}

std::string forbidden_message(std::string_view server, std::string_view request,
                              std::string_view used) {
  const std::string_view verb = protocol::take_word(request);
  std::string lack = "lacks a right";
  if (const protocol::CommandRow* row = protocol::find_command(verb)) {
    protocol::Command command;
    protocol::parse_arguments(*row, request, command);
    lack = lack_of(row->need.rights) + object_of(row->need.on, command, used);
  }
  return fmt::format("{} refused {}: its access rule for this client {}", server, verb, lack);
}

}  // namespace haricot::client
