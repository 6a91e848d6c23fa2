// Random settings, bodies and lanes for a history with many tenants. Each seed leaves out some of
// the settings, since a history with all of them is mostly one of tubes that are held back.
#pragma once

#include <random>

#include "storage/tube_image.hpp"

namespace haricot::storage {

class RandomSettings {
 public:
  explicit RandomSettings(std::uint32_t seed) : random_(~seed) {
    protocol::for_each_setting(
        [&](const protocol::Setting& setting) { in_use_[setting.tag] = below(3) != 0; });
  }

  /// How many the history is to have. Turns are taken only among equal ones.
  std::size_t priorities() const { return priorities_; }

  /// Often none, so that tubes vanish and patterns go.
  TubeSettings settings(bool for_pattern) {
    if (below(for_pattern ? 4 : 2) == 0) {
      return {};
    }
    TubeSettings settings = every_setting();
    protocol::for_each_setting(
        [&](const protocol::Setting& setting, auto& value) {
          const bool is_common = setting.name == "weight" || setting.name == "lane-by";
          if (!in_use_[setting.tag] || below(6) >= (is_common ? 5U : 2U)) {
            value.reset();
            settings.lifted[setting.tag] = setting.name != "backoff" && below(8) == 0;
          }
        },
        settings);
    return settings;
  }

  /// Some have the fields that `lane-by` and `key-by` name.
  std::string body() {
    const std::string tenant = R"("t":")" + letter() + "\"";
    const std::string user = R"("u":")" + letter() + "\"";
    return std::array<std::string, 4>{std::string(below(9), 'x'), "{" + tenant + "}",
                                      "{" + user + "}", "{" + user + "," + tenant + "}"}
        .at(below(4));
  }

  /// As `put-with` names one. Mostly none.
  std::string lane() { return below(5) == 0 ? letter() : ""; }

 private:
  std::uint32_t below(std::size_t bound) { return static_cast<std::uint32_t>(random_() % bound); }
  std::string letter() { return {static_cast<char>('p' + below(3))}; }

  TubeSettings every_setting() {
    // No token comes after a whole number of milliseconds, when a delay or a TTR might end too.
    constexpr std::array<protocol::Rate, 3> rates = {
        {{7, Seconds(1)}, {3, Seconds(2)}, {11, Seconds(15)}}};
    return {.rule = {below(4), Backoff{Backoff::Kind::steps, {Millis(700), Millis(0), Seconds(2)}}},
            .max_jobs = 2 + below(12),
            .max_reserved = below(5),
            .reset_on_kick = below(2) == 0,
            .weight = std::array{1U, 1U, 2U, 3U, 17U, 1'000'000U}.at(below(6)),
            .rate = rates.at(below(rates.size())),
            .burst = 1 + below(3),
            .lane_by = protocol::JsonPointer{below(4) == 0 ? "/u" : "/t"},
            .lane_max_reserved = (2 + below(8)) / 3,
            .ordered = below(5) != 0,
            .max_bytes = below(120)};
  }

  std::mt19937 random_;
  std::size_t priorities_ = 1 + below(3);
  protocol::SettingSet in_use_;
};

}  // namespace haricot::storage
