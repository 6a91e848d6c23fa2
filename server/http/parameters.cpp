#include "server/http/parameters.hpp"

#include <fmt/format.h>

#include "server/http/json.hpp"

namespace haricot::server::http {

Problem bad_value(std::string_view name, std::string_view value, std::string_view expected) {
  return {.fault = fault::bad_request,
          .message = fmt::format("bad {} '{}': expected {}", name, value, expected),
          .parameter = std::string(name),
          .expected = std::string(expected)};
}

namespace api {
namespace {

/// Routes take these beside the options of their commands.
bool is_read_by_handler(const Parameter& parameter, protocol::OptionSet allowed) {
  const std::string& name = parameter.name;
  return name == "state" || name == "workers" ||
         (name == "mark" && (allowed & protocol::option::mark) == 0);
}

/// The value as the protocol would have it typed.
std::string typed_value(const Parameter& parameter) {
  return protocol::is_filter_name(parameter.name) || parameter.name == "group_by" ||
                 parameter.name == "lane" || parameter.name == "cron"
             ? protocol::percent_encoded(parameter.value)
             : parameter.value;
}

std::string_view value_in(std::span<const Parameter> parameters, std::string_view name) {
  const auto found = std::ranges::find(parameters, name, &Parameter::name);
  return found != parameters.end() ? found->value : std::string_view();
}

}  // namespace

Problem no_tube(const Call& call) {
  return {fault::not_found, fmt::format("there is no tube {}", call.tube)};
}

Problem no_job(const Call& call) {
  return {fault::not_found, fmt::format("there is no job {}", number(call.id))};
}

Problem no_schedule(const Call& call) {
  return {fault::not_found, fmt::format("there is no schedule {}", call.name)};
}

Problem unknown_mark() {
  return {fault::unknown_mark,
          "the mark is from before a restart or a restore, or from another server. Nothing was "
          "changed: look at the jobs again"};
}

Rendered render_put(const Result& result) {
  const auto* put = std::get_if<result::Number>(&result);
  return put != nullptr ? Rendered(json::put(*put)) : std::nullopt;
}

Response attachment(std::string_view file, Body body) {
  return {200,
          "application/octet-stream",
          std::move(body),
          {{"Content-Disposition", fmt::format(R"(attachment; filename="{}")", file)}}};
}

const storage::Tube* known_tube(const Call& call) {
  return call.engine.queue().tubes().with_recent().find(call.tube);
}

std::optional<Problem> read_options(std::span<const Parameter> parameters, Command& command) {
  const protocol::CommandRow& row = protocol::row_of(command.verb);
  std::string words;
  protocol::Options options;
  for (const Parameter& each : parameters) {
    if (is_read_by_handler(each, row.options)) {
      continue;
    }
    std::string word = fmt::format(" {}={}", each.name, typed_value(each));
    if (std::any_of(word.begin() + 1, word.end(), protocol::is_blank)) {
      return bad_value(each.name, each.value, "no spaces");
    }
    std::replace(word.begin(), word.begin() + 1 + std::ssize(each.name), '_', '-');
    words += word;
    protocol::ParsedOptions parsed = protocol::parse_options(words, row.options);
    if (!parsed.bad_word.empty()) {
      return bad_value(each.name, each.value, parsed.expected);
    }
    options = std::move(parsed.options);
  }
  if (const protocol::OptionSet missing = row.required & ~options.named; missing != 0) {
    if (missing == protocol::option::key) {
      return bad_value("key", "", "a key");
    }
    return missing == protocol::option::to ? bad_value("to", "", "a tube's name")
                                           : bad_value("pri", "", "a whole number");
  }
  // These point into `words` so far.
  options.tube = value_in(parameters, "tube");
  options.key = value_in(parameters, "key");
  options.group = value_in(parameters, "group");
  options.wait_for = value_in(parameters, "wait_for");
  options.tz = value_in(parameters, "tz");
  options.mark = options.mark ? std::optional(value_in(parameters, "mark")) : std::nullopt;
  command.options = std::make_unique<protocol::Options>(std::move(options));
  return std::nullopt;
}

std::optional<Problem> read_state(const Call& call, std::string_view choices,
                                  protocol::Choice& choice) {
  const std::string_view state = call.request.parameter("state").value_or("");
  if (!protocol::parse_choice(state, choices, choice)) {
    return bad_value("state", state, fmt::format("one of: {}", choices));
  }
  return std::nullopt;
}

std::optional<Problem> read_selection(const Call& call, Command& command) {
  command.tube = call.tube;
  const std::string_view choices = protocol::row_of(command.verb).choices;
  const auto problem = choices.empty() ? std::nullopt : read_state(call, choices, command.choice);
  return problem ? problem : read_options(call.request.query, command);
}

std::optional<Problem> read_page_size(const Call& call, std::size_t& size) {
  const auto text = call.request.parameter("limit");
  size = text ? protocol::parse_number<std::size_t>(*text).value_or(0) : default_page_size;
  if (size == 0 || size > max_page_size) {
    return bad_value("limit", text.value_or(""), fmt::format("1 to {}", max_page_size));
  }
  return std::nullopt;
}

std::optional<Problem> read_switch(const Call& call, std::string_view name, bool& value) {
  const std::optional<std::string_view> text = call.request.parameter(name);
  const std::optional<bool> given = text ? protocol::parse_switch(*text) : value;
  value = given.value_or(value);
  return given ? std::nullopt : std::optional(bad_value(name, text.value_or(""), "true or false"));
}

std::optional<Problem> read_mark(const Call& call, std::optional<storage::Mark>& mark) {
  const std::optional<std::string_view> word = call.request.parameter("mark");
  if (!word) {
    return std::nullopt;
  }
  if (!protocol::is_mark(*word)) {
    return bad_value("mark", *word, "a mark from the server");
  }
  mark = call.engine.context().marks().read(*word);
  return mark ? std::nullopt : std::optional(unknown_mark());
}

}  // namespace api
}  // namespace haricot::server::http
