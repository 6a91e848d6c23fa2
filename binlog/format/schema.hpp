// The keys of format 2's records and fields, and their defaults. docs/log-format.md describes each.
// A number is never changed or used again, and a field that is new to a record gets a new one.
#pragma once

#include "binlog/format/body_part.hpp"
#include "binlog/format/tags.hpp"
#include "storage/change.hpp"

namespace haricot::binlog {

namespace record {
inline constexpr auto job = key_of(1, Wire::record);
inline constexpr auto status = key_of(2, Wire::record);
inline constexpr auto reservation = key_of(3, Wire::record);
inline constexpr auto removal = key_of(4, Wire::record);
inline constexpr auto tube = key_of(5, Wire::record);
inline constexpr auto error = key_of(6, Wire::record);
inline constexpr auto touch = key_of(7, Wire::record);
inline constexpr auto delay_end = key_of(8, Wire::record);
inline constexpr auto drain = key_of(9, Wire::record);
inline constexpr auto ids_issued = key_of(10, Wire::record);
inline constexpr auto body_part = key_of(11, Wire::record);
inline constexpr auto suspension = key_of(12, Wire::record);
inline constexpr auto damage = key_of(13, Wire::record);
inline constexpr auto attempts = key_of(14, Wire::record);
inline constexpr auto move = key_of(15, Wire::record);
inline constexpr auto finished = key_of(16, Wire::record);
inline constexpr auto history_cleared = key_of(17, Wire::record);
inline constexpr auto kept_key = key_of(18, Wire::record);
inline constexpr auto freed_key = key_of(19, Wire::record);
inline constexpr auto group = key_of(20, Wire::record);
inline constexpr auto schedule = key_of(21, Wire::record);
inline constexpr auto schedule_advance = key_of(22, Wire::record);
}  // namespace record

/// Numbers below 16 have keys of one byte, so the commonest fields have those.
namespace field {
inline constexpr auto created = key_of(1, Wire::fixed64);
inline constexpr auto ttr = key_of(2, Wire::varint);
inline constexpr auto tube = key_of(3, Wire::bytes);
inline constexpr auto body = key_of(4, Wire::bytes);
inline constexpr auto priority = key_of(5, Wire::varint);
inline constexpr auto delay = key_of(6, Wire::varint);
inline constexpr auto state = key_of(7, Wire::varint);
inline constexpr auto failure = key_of(8, Wire::varint);
inline constexpr auto at = key_of(9, Wire::fixed64);
inline constexpr auto failed_at = key_of(10, Wire::fixed64);
inline constexpr auto burial = key_of(11, Wire::varint);
inline constexpr auto holder = key_of(12, Wire::varint);
inline constexpr auto reserves = key_of(13, Wire::varint);
inline constexpr auto attempts = key_of(14, Wire::varint);
inline constexpr auto reason = key_of(15, Wire::varint);
inline constexpr auto releases = key_of(16, Wire::varint);
inline constexpr auto timeouts = key_of(17, Wire::varint);
inline constexpr auto buries = key_of(18, Wire::varint);
inline constexpr auto kicks = key_of(19, Wire::varint);
inline constexpr auto key = key_of(20, Wire::bytes);
inline constexpr auto error = key_of(21, Wire::bytes);
inline constexpr auto pause = key_of(22, Wire::varint);
inline constexpr auto pause_end = key_of(23, Wire::fixed64);
inline constexpr auto draining = key_of(24, Wire::varint);
inline constexpr auto body_number = key_of(25, Wire::varint);
inline constexpr auto body_size = key_of(26, Wire::varint);
inline constexpr auto part_offset = key_of(27, Wire::varint);
inline constexpr auto part = key_of(28, Wire::bytes);
inline constexpr auto restore_stage = key_of(29, Wire::varint);
inline constexpr auto body_is_lost = key_of(30, Wire::varint);
inline constexpr auto size_on_disk = key_of(31, Wire::varint);
inline constexpr auto head_checksum = key_of(32, Wire::bytes);
inline constexpr auto damage_from = key_of(33, Wire::varint);
inline constexpr auto damage_to = key_of(34, Wire::varint);
inline constexpr auto attempt_log = key_of(35, Wire::bytes);
inline constexpr auto rerun_of = key_of(36, Wire::varint);
inline constexpr auto outcome = key_of(37, Wire::varint);
inline constexpr auto finished_at = key_of(38, Wire::fixed64);
inline constexpr auto keep = key_of(39, Wire::varint);
inline constexpr auto rerun_as = key_of(40, Wire::varint);
inline constexpr auto lane = key_of(41, Wire::bytes);
inline constexpr auto place = key_of(42, Wire::varint);
inline constexpr auto lifted = key_of(43, Wire::varint);
inline constexpr auto is_pattern = key_of(44, Wire::varint);
inline constexpr auto expires = key_of(45, Wire::fixed64);
inline constexpr auto is_waiting = key_of(46, Wire::varint);
inline constexpr auto group = key_of(47, Wire::bytes);
inline constexpr auto wait_for = key_of(48, Wire::bytes);
inline constexpr auto done = key_of(49, Wire::varint);
inline constexpr auto schedule = key_of(50, Wire::bytes);
inline constexpr auto timing = key_of(51, Wire::bytes);
inline constexpr auto job_options = key_of(52, Wire::bytes);
inline constexpr auto next_time = key_of(53, Wire::varint);
inline constexpr auto last_time = key_of(54, Wire::varint);
inline constexpr auto last_job = key_of(55, Wire::varint);
inline constexpr auto runs = key_of(56, Wire::varint);
inline constexpr auto skipped = key_of(57, Wire::varint);
inline constexpr auto refused = key_of(58, Wire::varint);
inline constexpr auto last_result = key_of(59, Wire::varint);
inline constexpr auto last_refusal = key_of(60, Wire::varint);
inline constexpr auto is_paused = key_of(61, Wire::varint);

/// The 64 numbers from here on are the tube settings, by their tags.
inline constexpr std::uint64_t first_setting = 64;

/// A number, a size, a time, a switch and a choice are one varint. A backoff is the varints of its
/// kind and its waits, a rate those of its count and its period, and a pointer is its text.
template <class Value>
constexpr std::uint64_t of(const protocol::Setting& setting,
                           const std::optional<Value>& /*value*/) {
  constexpr bool is_number = std::is_integral_v<Value> || std::is_enum_v<Value> ||
                             std::is_same_v<Value, storage::Seconds> ||
                             std::is_same_v<Value, storage::Millis>;
  return key_of(first_setting + setting.tag, is_number ? Wire::varint : Wire::bytes);
}
}  // namespace field

// What most clients put with. They belong to the format, whatever `put-with` may come to assume.
inline constexpr storage::Priority usual_priority{1024};
inline constexpr storage::Millis usual_ttr = storage::Seconds(60);

/// Whether a stored name can be shown wherever tube names are.
inline bool is_printable_name(std::string_view name) {
  return !name.empty() && name.size() <= 200 &&
         std::all_of(name.begin(), name.end(), [](char c) { return c > ' ' && c <= '~'; });
}

}  // namespace haricot::binlog
