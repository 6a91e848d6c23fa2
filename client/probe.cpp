#include "client/probe.hpp"

#include <thread>

#include <fmt/format.h>

#include "client/connection.hpp"
#include "client/errors.hpp"

namespace haricot::client {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

/// What each node gets at first, so that a dead machine early in the list costs little. If none
/// answers, they get `connect_timeout`.
constexpr milliseconds first_limit = 1s;
/// The leader gives up a node that is silent for this long, so its clients' jobs are lost by then.
constexpr milliseconds silence_limit = 3s;
/// As long as a node, by default, holds a command while it has no leader.
constexpr milliseconds leader_wait = 10s;
constexpr milliseconds pause_between_passes = 200ms;

Reply ask_first_question(Connection& connection, const std::string& question) {
  try {
    // beanstalkd says BAD_FORMAT, as it takes the question for `stats` with something after it.
    return connection.call(
        question, {Status::ok, Status::not_clustered, Status::unknown_command, Status::bad_format});
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::connection_lost ||
        dynamic_cast<const Timeout*>(&error) != nullptr) {
      throw;
    }
    throw Error(error.kind(),
                fmt::format("{} (it may have no access rule for this client)", error.what()));
  }
}

NodeAnswer ask_node(const Address& node, const ClientOptions& options,
                    const std::string& question) {
  Connection connection(Nodes({node}), options, Connection::Greeting::none);
  const Reply reply = ask_first_question(connection, question);
  return {reply.status,
          reply.status == Status::ok ? connection.document(reply) : protocol::YamlDocument{}};
}

ClientOptions within(milliseconds limit, ClientOptions options) {
  options.connect_timeout = options.reply_timeout = std::min(limit, options.connect_timeout);
  return options;
}

bool lacks_leader(const NodeAnswer& answer) {
  return answer.status == Status::ok && Stats{answer.document.map}.text("leader").empty();
}

/// What came of asking each node once, up to the first that will do.
struct Pass {
  void note(std::string_view trouble) {
    troubles.append(troubles.empty() ? "" : "; ").append(trouble);
  }

  /// Of the node that will do or, failing that, of the first without a leader.
  std::optional<NodeAnswer> answer;
  bool will_do = false;
  bool has_timed_out = false;
  /// Stays `tls`, `bad_reply` or `forbidden` only if every node gave that, since waiting then does
  /// not help.
  std::optional<Error::Kind> kind;
  std::string troubles;
};

void note_error(Pass& pass, const Error& error) {
  const bool is_lasting = error.kind() == Error::Kind::tls ||
                          error.kind() == Error::Kind::bad_reply ||
                          error.kind() == Error::Kind::forbidden;
  pass.kind = is_lasting && pass.kind.value_or(error.kind()) == error.kind()
                  ? error.kind()
                  : Error::Kind::unreachable;
  pass.has_timed_out |= dynamic_cast<const Timeout*>(&error) != nullptr;
  pass.note(error.what());
}

Pass make_pass(Nodes& nodes, const ClientOptions& options, const std::string& question,
               Leader leader) {
  Pass pass;
  const std::size_t first = nodes.preferred();
  for (std::size_t turn = 0; turn < nodes.size() && !pass.will_do; ++turn) {
    const std::size_t node = (first + turn) % nodes.size();
    const Address& address = nodes.addresses()[node];
    try {
      NodeAnswer answer = ask_node(address, options, question);
      pass.will_do = leader == Leader::ignored || !lacks_leader(answer);
      pass.note(address.text + " has no leader");
      if (pass.will_do || !pass.answer) {
        pass.answer = std::move(answer);
        nodes.prefer(node);
      }
    } catch (const Error& error) {
      if (error.kind() == Error::Kind::bad_argument) {
        throw;
      }
      note_error(pass, error);
    }
  }
  return pass;
}

[[noreturn]] void fail_search(const Nodes& nodes, const Pass& pass) {
  const std::string message =
      fmt::format("no node of {} can be used: {}", nodes.text(), pass.troubles);
  if (pass.answer) {
    throw NoLeader(Error::Kind::unreachable, message);
  }
  throw Error(pass.kind.value_or(Error::Kind::unreachable), message);
}

}  // namespace

NodeAnswer ask_nodes(Nodes& nodes, const ClientOptions& options, const std::string& question,
                     Leader leader) {
  if (nodes.size() == 1) {
    return ask_node(nodes.addresses().front(), options, question);
  }
  const Deadline deadline = after(std::min(leader_wait, options.reply_timeout));
  for (milliseconds limit = first_limit;;) {
    Pass pass = make_pass(nodes, within(limit, options), question, leader);
    if (pass.answer && (pass.will_do || leader == Leader::preferred)) {
      return std::move(*pass.answer);
    }
    if (pass.answer && Clock::now() < deadline) {
      std::this_thread::sleep_for(pause_between_passes);
    } else if (!pass.answer && pass.has_timed_out && limit < options.connect_timeout) {
      limit = options.connect_timeout;
    } else {
      fail_search(nodes, pass);
    }
  }
}

NodeHealth check_node(const Address& node, const ClientOptions& options) {
  try {
    return lacks_leader(ask_node(node, within(silence_limit, options), "stats-cluster"))
               ? NodeHealth::leaderless
               : NodeHealth::serving;
  } catch (const Timeout&) {
    return NodeHealth::silent;
  } catch (const Error&) {
    return NodeHealth::unknown;
  }
}

}  // namespace haricot::client
