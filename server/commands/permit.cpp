#include "server/commands/permit.hpp"

namespace haricot::server {

Permit Permit::for_nothing() {
  return PermitImage{.rule = "(none)"}.permit();
}

const protocol::TubeSet& tubes_of(const Permit* permit) {
  static const protocol::TubeSet all;
  return permit != nullptr ? permit->rights->tubes : all;
}

std::optional<PermitImage> PermitImage::of(const Permit* permit) {
  if (permit == nullptr) {
    return std::nullopt;
  }
  const Rights& rights = *permit->rights;
  return PermitImage{rights.rule, rights.may, rights.tubes.entries(), permit->holder};
}

Permit PermitImage::permit() const {
  return {std::make_shared<Rights>(Rights{rule, may, protocol::TubeSet(tubes)}), holder};
}

std::vector<std::string_view> names_of(protocol::RightSet rights) {
  std::vector<std::string_view> names;
  for (std::size_t bit = 0; bit < protocol::right::names.size(); ++bit) {
    if ((rights >> bit & 1) != 0) {
      names.push_back(protocol::right::names[bit]);
    }
  }
  return names;
}

}  // namespace haricot::server
