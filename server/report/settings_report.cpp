#include "server/report/settings_report.hpp"

namespace haricot::server {

std::vector<GivenSetting> origins_of_settings(const storage::Tubes& tubes, std::string_view name) {
  std::map<std::uint8_t, GivenSetting> by_tag;
  const auto add = [&](std::string_view from, const storage::TubeSettings& settings) {
    protocol::for_each_setting(
        [&](const protocol::Setting& setting, const auto& value) {
          if (value || settings.lifted[setting.tag]) {
            const std::string word(value ? protocol::format_value(*value) : protocol::lifted_word);
            by_tag.emplace(setting.tag, GivenSetting{setting, word, from});
          }
        },
        settings);
  };
  add(name, *tubes.stored(name).settings);
  for (const storage::Pattern* pattern = tubes.patterns().longest_for(name); pattern != nullptr;
       pattern = pattern->parent) {
    add(pattern->name, pattern->settings);
  }
  std::vector<GivenSetting> given;
  given.reserve(by_tag.size());
  for (auto& [tag, setting] : by_tag) {
    given.push_back(std::move(setting));
  }
  return given;
}

PatternPage list_patterns(const storage::Tubes& tubes, const protocol::TubeSet& within,
                          std::string after, std::size_t limit) {
  PatternPage page;
  const bool is_at_end = tubes.patterns().visit_after(after, [&](const storage::Pattern& pattern) {
    if (!within.contains(pattern.name)) {
      return true;
    }
    page.patterns.push_back(&pattern);
    return page.patterns.size() <= limit;
  });
  if (!is_at_end) {
    page.patterns.pop_back();
    page.next = page.patterns.back()->name;
  }
  return page;
}

}  // namespace haricot::server
