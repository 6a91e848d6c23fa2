// Goes through the live and finished jobs that a selection names, a slice at a time. It keeps no
// pointer into the queue between slices.
#pragma once

#include <functional>

#include "protocol/tube_set.hpp"
#include "storage/listing.hpp"
#include "storage/mark.hpp"
#include "storage/sieve.hpp"

namespace haricot::storage {

struct Selection {
  enum class Finished : std::uint8_t { none, open_failures, all };

  /// A name, or `protocol::all_tubes`.
  std::string tube;
  /// Taken in this order, and the finished jobs after them.
  std::vector<JobState> states;
  Finished finished = Finished::none;
  protocol::Filter filter;
  /// See `Candidate::time`. It is counted up to the mark.
  std::optional<Millis> older_than;
  /// Jobs that come later are left out, so that producers cannot keep a scan from ending.
  Mark mark;
  /// Whether those are also left out that have moved since the mark.
  bool keeps_to_mark = true;
  /// Jobs of other tubes are left out.
  protocol::TubeSet within{};

  /// By the mark and the age alone.
  bool is_in_time(const Candidate& candidate) const;
};

class Scan {
 public:
  /// See `Sieve`. So much takes about a millisecond.
  static constexpr std::size_t work_per_turn = 2U << 20;

  /// What a visitor says of a job. It gets the job again after the last two.
  enum class Visited : std::uint8_t { go_on, was_last, needs_body, not_now };
  /// It may change or remove the job, but may remove no other live one.
  using Visit = std::function<Visited(const Candidate&, std::size_t& work)>;

  enum class Progress : std::uint8_t { at_end, stopped, unfinished, awaits_body };

  enum class Order : std::uint8_t { newest_finished_first, oldest_finished_first };
  explicit Scan(Selection selection, Order order = Order::newest_finished_first);

  /// Looks at no more than `steps` jobs of a kind, and does about so much work.
  Progress run(Queue& queue, std::size_t steps, std::size_t work, const Visit& visit);

  /// Its place as one word, for another scan of the same selection.
  std::string cursor() const;
  /// False for a word that is no cursor. The empty one is the start.
  bool go_on_from(std::string_view cursor);

  /// For a visitor that has buried jobs. Their places in line are later than the mark, up to this.
  void look_at_burials_to(std::uint64_t stamp) { last_burial_ = stamp; }

  const Selection& selection() const { return selection_; }
  std::uint64_t too_large() const { return sieve_.too_large(); }

 private:
  /// One slice.
  struct Turn {
    Queue& queue;
    const Visit& visit;
    std::size_t steps;
    std::size_t budget;
    std::size_t work = 0;
  };

  bool is_of_all_tubes() const { return selection_.tube == protocol::all_tubes; }
  /// The jobs of all tubes are taken in one pass by id, unless they are only the buried ones.
  bool goes_by_id() const;
  std::size_t live_parts() const { return goes_by_id() ? 1 : selection_.states.size(); }

  /// These give nothing when their part is done with.
  std::optional<Progress> run_live(Turn& turn);
  std::optional<Progress> run_finished(Turn& turn);
  JobPage next_page(const Turn& turn) const;
  /// False if there is none. It looks at a bounded number.
  bool find_next_tube(const Queue& queue);

  /// Nothing if the scan goes on past the job. `ahead` begins with it, if it is live.
  std::optional<Progress> look_at(Turn& turn, const Candidate& candidate, Cursor place,
                                  std::span<Job* const> ahead);
  Progress fetch(Turn& turn, std::span<Job* const> ahead) const;

  Selection selection_;
  Sieve sieve_;
  Order order_;
  std::uint64_t last_burial_ = selection_.mark.last_stamp;

  /// An index into the states. Past the live parts come the finished jobs, and then the end.
  std::size_t part_ = 0;
  /// Within a live part. Empty before the first of all tubes.
  std::string tube_;
  /// For finished jobs, it stands for a time.
  Cursor after_ = 0;
};

}  // namespace haricot::storage
