// `haricot workers`: a list of connections, and closing one.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "client/arguments.hpp"
#include "client/command/base/context.hpp"
#include "client/command/base/output.hpp"
#include "client/command/operate/commands.hpp"
#include "protocol/words.hpp"

namespace haricot::command {
namespace {

/// Leaves out the command's own.
void for_each_connection(Client& server, const std::function<void(const Stats&)>& visit) {
  std::string cursor;
  do {
    ConnectionPage page = server.list_connections(cursor, client::max_page_size);
    for (const Stats& connection : page.connections) {
      if (connection.text("self") != "true") {
        visit(connection);
      }
    }
    cursor = std::move(page.next);
  } while (!cursor.empty());
}

/// One that has only chosen its tubes counts too, as it does in `haricot status`.
bool is_worker(const Stats& connection) {
  return connection.text("worker") == "true" || figure(connection, "holding") > 0 ||
         connection.text("watched") != "default";
}

std::vector<std::string> words_in(std::string_view text) {
  std::vector<std::string> words;
  for (auto word = protocol::take_word(text); !word.empty(); word = protocol::take_word(text)) {
    words.emplace_back(word);
  }
  return words;
}

/// The server names only the first few, and gives their `count`.
Table::Cell list_cell(const Stats& connection, std::string_view key, std::string_view count) {
  const std::vector<std::string> words = words_in(connection.text(key));
  const std::uint64_t total = figure(connection, count);
  return {fmt::format("{}{}", fmt::join(words, ","),
                      total > words.size() ? fmt::format(",+{}", total - words.size()) : "")};
}

const char* activity_of(const Stats& connection) {
  if (figure(connection, "holding") > 0) {
    return "working";
  }
  if (connection.text("waiting") == "true") {
    return "waiting";
  }
  return !is_worker(connection) && connection.text("producer") == "true" ? "producer" : "idle";
}

Record connection_record(const Client& server, const Stats& connection) {
  std::vector<std::uint64_t> held;
  for (const std::string& id : words_in(connection.text("held"))) {
    held.push_back(protocol::parse_number<std::uint64_t>(id).value_or(0));
  }
  Record record = record_of(server, connection);
  // A cluster's ids are too large for the readers of JSON that have only doubles.
  set_field(record, {"id", std::string(connection.text("id"))});
  set_field(record, {"watched", words_in(connection.text("watched"))});
  set_field(record, {"held", std::move(held)});
  return record;
}

struct FoundConnection {
  Client* server;
  Stats stats;
};

/// Each server numbers its own connections, so all are asked.
FoundConnection find_connection(Context& context, std::uint64_t id) {
  std::vector<FoundConnection> found;
  std::string places;
  for (Client& server : context.servers.all()) {
    for_each_connection(server, [&](const Stats& connection) {
      if (figure(connection, "id") == id) {
        places += fmt::format("{}{} (from {})", found.empty() ? "" : " and ", server.address(),
                              connection.text("address"));
        found.push_back({&server, connection});
      }
    });
  }
  if (found.size() != 1) {
    throw Failure(
        Exit::failure,
        found.empty()
            ? fmt::format("there is no connection {}; `haricot workers --all` lists them", id)
            : fmt::format("connection {} is ambiguous: there is one on {}; choose with --server",
                          id, places));
  }
  return std::move(found.front());
}

}  // namespace

void workers(Context& context) {
  const Invocation& given = context.given;
  Table table({{"SERVER"},
               {"ID", true},
               {"ADDRESS"},
               {"STATE"},
               {"IDLE", true},
               {"JOBS"},
               {.heading = "USING", .is_optional = true},
               {"TUBES"}},
              !context.has_several_servers());
  context.for_each_share([&](Client& server, const Tubes& /*tubes*/) {
    for_each_connection(server, [&](const Stats& connection) {
      if (!given.all && !is_worker(connection)) {
        return;
      }
      if (given.json) {
        return print(to_json(connection_record(server, connection)));
      }
      table.add({{server.address()},
                 {std::string(connection.text("id"))},
                 {std::string(connection.text("address"))},
                 {activity_of(connection)},
                 {format_duration(figure(connection, "idle-ms") / 1000)},
                 list_cell(connection, "held", "holding"),
                 {std::string(given.all ? connection.text("using") : "")},
                 list_cell(connection, "watched", "watching")});
    });
  });
  if (!table.finish() && !given.json && context.exit() == Exit::success) {
    print(given.all ? "No other connections.\n" : "No workers.\n");
  }
}

void close_worker(Context& context) {
  const auto id = static_cast<std::uint64_t>(*context.given.closing);
  const FoundConnection found = find_connection(context, id);
  if (!found.server->close_connection(*context.given.closing)) {
    throw Failure(Exit::failure, fmt::format("connection {} has just ended by itself", id));
  }
  const std::uint64_t held = figure(found.stats, "holding");
  context.report({{"server", found.server->address()},
                  {"id", std::to_string(id)},
                  {"closed", true},
                  {"holding", held}},
                 fmt::format("Closed connection {} from {}, which held {}.", id,
                             found.stats.text("address"), count_of(held, "job")));
}

}  // namespace haricot::command
