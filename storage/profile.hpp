// The settings that are in effect on a tube. Many tubes may share one.
#pragma once

#include <array>
#include <memory>

#include "storage/text/json_field.hpp"
#include "storage/tube_image.hpp"

namespace haricot::storage {

class Profile {
 public:
  using Shared = std::shared_ptr<const Profile>;

  /// Of a tube that nothing has set anything for.
  static const Shared& plain();
  /// Of a tube or a pattern that has the settings `own`, and inherits the rest.
  static Shared of(const TubeSettings& own, const Shared& inherited);

  explicit Profile(TubeSettings in_effect);

  /// By `lane-by`, which must be set. Empty if the job is to have none.
  std::string lane_for(std::string_view body) const;
  /// The same by `key-by`.
  std::string key_for(std::string_view body) const;
  bool keys_by_whole_body() const {
    return settings.key_by && settings.key_by->text == protocol::KeySource::whole_body;
  }

  /// In any other tube, only a put that names its key can meet a twin, and it is told so.
  bool frees_keys_for_retries() const { return settings.key_by || settings.key_ttl > Millis(0); }

  TubeSettings settings;

 private:
  text::JsonField lane_field_;
  text::JsonField key_field_;
};

/// Many tubes have equal settings of their own, as the tenants of one plan do. With one profile for
/// them all, it stays in the processor's cache.
class ProfilePool {
 public:
  /// As `Profile::of`, but it may give an equal one that it has made lately.
  Profile::Shared of(const TubeSettings& own, const Profile::Shared& inherited);

 private:
  std::array<Profile::Shared, 32> recent_;
  std::size_t made_ = 0;
};

}  // namespace haricot::storage
