// The layout of --help in both programs. The manual pages and the Bash completion are made by
// reading that text, and CLI11's own layout changes between its releases.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

namespace haricot::packaging {

/// Never wraps or joins lines. Subcommands inherit it if it is set before they are added.
class HelpFormatter final : public CLI::FormatterBase {
 public:
  /// Descriptions start in this column.
  explicit HelpFormatter(std::size_t column) : column_(column) {}

  std::string make_help(const CLI::App* app, std::string name,
                        CLI::AppFormatMode /*mode*/) const override {
    std::string usage = "Usage: " + name + " [OPTIONS]";
    std::vector<Section> sections;
    const std::vector<const CLI::Option*> options = listed_options(*app);
    for (const CLI::Option* option : options) {
      if (option->get_positional()) {
        usage.append(" ").append(operand(*option));
        add_entry(sections, "Positionals", term(*option), option->get_description());
      }
    }
    for (const CLI::Option* option : options) {
      if (!option->get_positional()) {
        add_entry(sections, heading(*option), term(*option), option->get_description());
      }
    }
    const std::vector<const CLI::App*> commands = app->get_subcommands({});
    for (const CLI::App* command : commands) {
      add_entry(sections, "Subcommands", command->get_name(), command->get_description());
    }

    std::string text = app->get_description() + "\n" + usage;
    text += commands.empty() ? "\n" : " [SUBCOMMAND]\n";
    for (const Section& section : sections) {
      text.append("\n").append(section.heading).append(":\n").append(section.entries);
    }
    return text + "\n" + app->get_footer() + "\n";
  }

 private:
  struct Section {
    std::string heading;
    std::string entries;
  };

  /// Leaves out hidden options, and the parent's, which newer CLI11 counts as a subcommand's too.
  static std::vector<const CLI::Option*> listed_options(const CLI::App& app) {
    std::vector<const CLI::Option*> shared;
    if (const CLI::App* parent = app.get_parent()) {
      shared = parent->get_options();
    }
    return app.get_options([&](const CLI::Option* option) {
      return !option->get_group().empty() && std::ranges::find(shared, option) == shared.end();
    });
  }

  static std::string heading(const CLI::Option& option) {
    // Newer CLI11 has the name of its default group in capitals.
    return option.get_group() == "OPTIONS" ? "Options" : option.get_group();
  }

  static bool takes_many(const CLI::Option& option) { return option.get_expected_max() > 1; }

  /// A positional as the usage line shows it: TUBE, [BODY] or [ID...].
  static std::string operand(const CLI::Option& option) {
    const std::string name = option.get_name() + (takes_many(option) ? "..." : "");
    return option.get_required() ? name : std::string("[").append(name).append("]");
  }

  /// The left column, such as "-p,--port PORT".
  static std::string term(const CLI::Option& option) {
    std::string text = option.get_name(/*positional=*/false, /*all_options=*/true);
    if (!option.get_option_text().empty()) {
      return text + " " + option.get_option_text();
    }
    if (!option.get_type_name().empty()) {
      text.append(" ").append(option.get_type_name());
    }
    text += takes_many(option) ? " ..." : "";
    text += option.get_required() ? " REQUIRED" : "";
    if (!option.get_envname().empty()) {
      text.append(" (Env:").append(option.get_envname()).append(")");
    }
    text += option.get_excludes().empty() ? "" : " Excludes:";
    for (const CLI::Option* other : option.get_excludes()) {
      text.append(" ").append(other->get_name());
    }
    return text;
  }

  void add_entry(std::vector<Section>& sections, const std::string& title, const std::string& left,
                 const std::string& description) const {
    auto section = std::ranges::find(sections, title, &Section::heading);
    if (section == sections.end()) {
      section = sections.insert(section, {title, ""});
    }
    // The scripts find the end of a term by a gap of two spaces, or by the end of its line.
    constexpr std::size_t indent = 2;
    constexpr std::size_t least_gap = 2;
    const std::size_t used = indent + left.size();
    std::string& text = section->entries;
    text.append(indent, ' ').append(left);
    if (used + least_gap <= column_) {
      text.append(column_ - used, ' ');
    } else {
      text.append("\n").append(column_, ' ');
    }
    text.append(description).append("\n");
  }

  std::size_t column_;
};

}  // namespace haricot::packaging
