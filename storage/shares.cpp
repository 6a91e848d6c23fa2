#include "storage/shares.hpp"

#include "storage/tube.hpp"

namespace haricot::storage {
namespace {

/// For a weight of 1. Every weight up to 16 divides it, and 25 trillion such turns fit in 64 bits.
constexpr std::uint32_t whole_stride = 720'720;

/// Other workers may move one of a worker's tubes far ahead. It notices after so many deliveries,
/// or as many as it has tubes, which bounds how long that tube has to wait for the others.
constexpr std::size_t deliveries_between_looks = 1024;

}  // namespace

void Turn::weigh(std::uint32_t new_weight) {
  if (weight != 0 && weight != new_weight) {
    *this = {last, last + whole_stride / new_weight, 0, new_weight};
  }
}

Turn& Shares::turn_of(Tube& tube) {
  return tube.ranking == Ranking::by_weight ? tube.turn : unweighted_;
}

Job* Shares::first_of(Job* by_age, Job* by_weight) const {
  if (by_age == nullptr || by_weight == nullptr) {
    return by_age != nullptr ? by_age : by_weight;
  }
  return std::tuple(by_age->priority(), unweighted_.next, by_age->id()) <
                 std::tuple(by_weight->priority(), by_weight->tube().turn.next, by_weight->id())
             ? by_age
             : by_weight;
}

void Shares::take_turn(Watches& watches, const Job& job) {
  Floor& floor = watches.floor;
  if (floor.deliveries_left == 0 || floor.epoch != epoch_) {
    look_over(watches);
  }
  --floor.deliveries_left;
  // Workers that have no weighted tube must not use up the turn that the unweighted share.
  if (!floor.has_weighted_tubes) {
    return;
  }
  Turn& turn = turn_of(job.tube());
  const std::uint32_t weight = job.tube().settings().weight.value_or(1);
  const std::uint32_t stride = whole_stride + turn.remainder;
  floor.priority = job.priority();
  floor.turn = std::max(floor.turn, turn.next);
  turn = {floor.turn, floor.turn + stride / weight, stride % weight, weight};
}

void Shares::look_over(Watches& watches) {
  Floor& floor = watches.floor;
  floor.deliveries_left =
      static_cast<std::uint32_t>(std::max(watches.size(), deliveries_between_looks));
  floor.epoch = epoch_;
  floor.has_weighted_tubes = false;
  watches.for_each_source([&](Tube& tube) {
    floor.has_weighted_tubes = floor.has_weighted_tubes || tube.ranking == Ranking::by_weight;
    floor.turn = std::max(floor.turn, turn_of(tube).last);
  });
}

}  // namespace haricot::storage
