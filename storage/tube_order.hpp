// The tubes in the order that they were made, and lists of their names that can be read slowly.
#pragma once

#include "storage/tube.hpp"

namespace haricot::storage {

class TubeOrder {
 public:
  using InOrder = List<Tube, &Tube::order_hook>;

  /// The names of the tubes that there were when it was made, whatever comes and goes while it is
  /// read. It copies none: the name of a tube that goes is kept once, for all who have yet to read
  /// it.
  class Names {
   public:
    explicit Names(const TubeOrder& order);
    Names(const Names&) = delete;
    Names& operator=(const Names&) = delete;
    ~Names();

    std::size_t count() const { return count_; }
    /// Of all the names together.
    std::uint64_t bytes() const { return bytes_; }

    /// Empty at the end. Good until the next call, or until the queue changes. Throws
    /// `std::bad_alloc` if there was no memory to keep a name for it.
    std::string_view next();

   private:
    friend class TubeOrder;

    bool has_yet_to_read(std::uint64_t serial) const { return serial > read_ && serial <= last_; }
    /// Takes the first name that is kept for it, of a serial below `end`. False if there is none.
    bool take_departed(std::uint64_t end);

    const TubeOrder& order_;
    InOrder::const_iterator next_;
    std::size_t count_;
    std::uint64_t bytes_;
    /// Serials.
    std::uint64_t read_ = 0;
    std::uint64_t last_;
    std::uint64_t departures_before_;
    bool lost_a_name_ = false;
    std::string taken_;
    ListHook hook_;
  };

  void add(Tube& tube);
  void remove(Tube& tube) noexcept;

  const InOrder& tubes() const { return tubes_; }
  /// Names that are kept for open lists.
  std::size_t departed() const { return departed_.size(); }

 private:
  struct Departed {
    Departed(std::string_view its_name, std::uint64_t its_number)
        : name(its_name), number(its_number) {}

    std::string name;
    /// Counts departures.
    std::uint64_t number;
    std::size_t readers = 0;
  };

  InOrder tubes_;
  std::size_t count_ = 0;
  std::uint64_t name_bytes_ = 0;
  std::uint64_t serials_ = 0;
  std::uint64_t departures_ = 0;
  mutable List<Names, &Names::hook_> open_;
  /// By serial.
  mutable std::map<std::uint64_t, Departed> departed_;
};

}  // namespace haricot::storage
