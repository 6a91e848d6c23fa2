// A load whose jobs belong to tenants: 8 connections that pipeline 64 puts, reserves and deletes.
// Each body is JSON that names its tenant, and every reply and body is checked, as `Load` does.
#pragma once

#include <functional>
#include <random>
#include <string>
#include <vector>

#include "bench/connection.hpp"
#include "bench/sample.hpp"
#include "bench/server.hpp"
#include "bench/verifier.hpp"

namespace haricot::bench {

struct Tenants {
  // Whose jobs are put, in passes that are each shuffled. One that is here twice gets two a pass.
  std::vector<std::size_t> numbers;
  // If set, each put follows a `use` of the tenant's tube.
  std::function<std::string(std::size_t)> tube;
  // Whether each reserve is between a `watch` and an `ignore` of that tube.
  bool is_watched_briefly = false;
};

class TenantLoad {
 public:
  TenantLoad(const Service& server, Tenants tenants);

  // Makes every connection watch the tubes of the first `count` tenants.
  void watch(std::size_t count);
  // Puts at least so many jobs, and leaves them.
  void fill(std::size_t jobs);
  // Runs for a fifth of `time`, and then measures for `time`. The backlog keeps its size.
  Sample measure(Seconds time);

 private:
  static constexpr std::size_t connections = 8;
  static constexpr std::size_t depth = 64;

  // A job under way.
  struct Slot {
    std::size_t tenant = 0;
    std::uint64_t reserved_id = 0;
  };

  Sample run_for(Seconds time);
  std::size_t next_tenant();
  void put_batch();
  void reserve_batch();
  void delete_batch();
  void exchange(const std::function<std::string(Slot&)>& request,
                const std::function<void(Slot&, Connection&)>& check);

  const Service& server_;
  Tenants tenants_;
  std::size_t puts_ = 0;
  std::minstd_rand random_;
  std::vector<Connection> connections_;
  std::vector<Slot> slots_ = std::vector<Slot>(connections * depth);
  Verifier verifier_;
};

}  // namespace haricot::bench
