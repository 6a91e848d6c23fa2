// A disk in memory that does the worst that the fault model allows. A power cut loses, tears and
// reorders whatever was not synced, names included. It also fills up, fails a chosen call, and
// gets bad blocks.
#pragma once

#include <map>
#include <optional>
#include <random>
#include <set>

#include "binlog/disk.hpp"

namespace haricot::test {

/// Thrown in place of a call, as if the process had been killed there.
struct Killed {};

class SimulatedDisk final : public binlog::Disk {
 public:
  enum class Fault : std::uint8_t { kill, io_error };

  explicit SimulatedDisk(std::uint64_t seed = 1) : random_(seed) {}

  /// The fault meets the nth call from now that could change something, counting from 0.
  void plan(Fault fault, std::size_t nth) { plan_ = {fault, nth}; }
  void cancel_plan() { plan_.reset(); }

  /// Files that exist keep their space, even if it is more.
  void set_capacity(std::uint64_t bytes) { capacity_ = bytes; }
  std::uint64_t used() const;

  void cut_power();

  /// All files as a reader sees them.
  std::map<std::string, std::string> contents() const;
  /// Replaces a file, durably.
  void plant(const std::string& name, const std::string& bytes);
  /// Inverts a byte, durably, under any reader that has the file open.
  void flip(const std::string& name, std::uint64_t offset);
  /// A read that includes this byte fails, until it is written again.
  void make_unreadable(const std::string& name, std::uint64_t offset);
  /// So many of the next reads fail with this error.
  void fail_reads(int code, std::size_t count) { failing_reads_ = {code, count}; }

  std::string path(const std::string& name) const override { return "disk/" + name; }
  std::vector<std::string> list(const std::string& folder) override;
  std::uint64_t available() override { return capacity_ - std::min(capacity_, used()); }
  std::unique_ptr<binlog::File> open(const std::string& name, Mode mode) override;
  void remove(const std::string& name) override;
  void rename(const std::string& from, const std::string& to) override;
  void make_folder(const std::string& name) override;
  void sync_folder(const std::string& name) override;

 private:
  class OpenFile;

  struct Write {
    std::uint64_t offset;
    std::string bytes;
  };

  struct Inode {
    std::string cached;
    std::string durable;
    std::vector<Write> unsynced;
    std::set<std::uint64_t> unreadable;
  };

  using Names = std::map<std::string, std::shared_ptr<Inode>>;

  /// A creation has no `from`, and a removal no `to`.
  struct NameChange {
    std::string from;
    std::string to;
    std::shared_ptr<Inode> inode;
  };

  struct Plan {
    Fault fault;
    std::size_t calls_left;
  };

  /// Counts a call. If it is the one to fail, `partly` does part of its work first.
  template <class Partly>
  void step(Partly partly);
  void step();

  void grow(Inode& inode, std::uint64_t size);
  void store_some(Inode& inode);
  void change_name(NameChange change);
  static void apply(const NameChange& change, Names& names);
  bool coin() { return (random_() & 1) != 0; }

  std::mt19937_64 random_;
  std::optional<Plan> plan_;
  std::pair<int, std::size_t> failing_reads_;
  std::uint64_t capacity_ = UINT64_MAX / 2;
  Names names_;
  Names durable_names_;
  std::vector<NameChange> unsynced_names_;
};

}  // namespace haricot::test
