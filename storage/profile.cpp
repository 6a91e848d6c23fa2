#include "storage/profile.hpp"

#include "protocol/options.hpp"
#include "storage/text/digest.hpp"

namespace haricot::storage {

const Profile::Shared& Profile::plain() {
  static const Profile nothing_set{TubeSettings()};
  // It owns nothing, so copying it counts nothing.
  static const Shared shared(Shared(), &nothing_set);
  return shared;
}

Profile::Shared Profile::of(const TubeSettings& own, const Shared& inherited) {
  return own.empty() ? inherited : std::make_shared<Profile>(own.over(inherited->settings));
}

Profile::Profile(TubeSettings in_effect)
    : settings(std::move(in_effect)),
      lane_field_(settings.lane_by ? settings.lane_by->text : std::string_view()),
      key_field_(settings.key_by && !keys_by_whole_body() ? settings.key_by->text
                                                          : std::string_view()) {}

// A long value is cut and not refused, since its producer knows nothing of lanes. Sharing a lane
// breaks no order and no limit.
std::string Profile::lane_for(std::string_view body) const {
  std::size_t work = 0;
  std::string name = lane_field_.in(body, work).value_or("");
  name.resize(name != "null" ? std::min(name.size(), protocol::max_lane_size) : 0);
  return name;
}

// Unlike a lane, a key must not be cut: two jobs that shared one would be taken for duplicates.
std::string Profile::key_for(std::string_view body) const {
  if (keys_by_whole_body()) {
    return text::digest_of(body);
  }
  std::size_t work = 0;
  const std::string value = key_field_.in(body, work).value_or("");
  if (value.empty() || value == "null") {
    return {};
  }
  return protocol::is_key(value) ? value : text::digest_of(value);
}

Profile::Shared ProfilePool::of(const TubeSettings& own, const Profile::Shared& inherited) {
  Profile::Shared fresh = Profile::of(own, inherited);
  if (fresh == inherited) {
    return fresh;
  }
  const auto equal = std::ranges::find_if(recent_, [&](const Profile::Shared& known) {
    return known && known->settings == fresh->settings;
  });
  return equal != recent_.end() ? *equal : recent_.at(made_++ % recent_.size()) = std::move(fresh);
}

}  // namespace haricot::storage
