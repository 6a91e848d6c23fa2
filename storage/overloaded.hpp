// Joins lambdas into one visitor for `std::visit`.
#pragma once

namespace haricot::storage {

template <class... Lambdas>
struct Overloaded : Lambdas... {
  using Lambdas::operator()...;
};

template <class... Lambdas>
Overloaded(Lambdas...) -> Overloaded<Lambdas...>;

}  // namespace haricot::storage
