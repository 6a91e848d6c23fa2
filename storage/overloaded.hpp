// Joins lambdas into one visitor, and calls that with what a variant holds.
#pragma once

#include <variant>

#include <boost/mp11/algorithm.hpp>

namespace haricot::storage {

template <class... Lambdas>
struct Overloaded : Lambdas... {
  using Lambdas::operator()...;
};

template <class... Lambdas>
Overloaded(Lambdas...) -> Overloaded<Lambdas...>;

/// As `std::visit`, which past 11 alternatives calls through a table, and so cannot be inlined.
template <class Visitor, class... Alternatives>
decltype(auto) visit_inline(Visitor&& visitor, const std::variant<Alternatives...>& variant) {
  return boost::mp11::mp_with_index<sizeof...(Alternatives)>(
      variant.index(), [&](auto index) { return visitor(*std::get_if<index>(&variant)); });
}

}  // namespace haricot::storage
