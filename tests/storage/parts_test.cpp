// The parts that the queue is built from: job, id index, retry rule and histogram.
#include <random>
#include <set>

#include <gtest/gtest.h>

#include "storage/histogram.hpp"
#include "storage/job_index.hpp"
#include "storage/timers.hpp"
#include "storage/tube.hpp"

namespace haricot::storage {
namespace {

using namespace std::chrono_literals;
using Kind = Backoff::Kind;

TEST(Job, KeepsABodyOnEitherSideOfTheSharedSize) {
  Tube tube;
  for (const std::size_t size :
       {std::size_t{0}, Job::shared_body_size - 1, Job::shared_body_size, std::size_t{65536}}) {
    const std::string body(size, 'x');
    const Job::Owner job = Job::make({.body = body}, tube.home);
    EXPECT_EQ(job->body(), body);
    EXPECT_EQ(job->shared_body() != nullptr, size >= Job::shared_body_size);
  }
}

TEST(Job, GivesBackTheImageThatItWasMadeFrom) {
  Tube tube;
  const RetryRule rule{.max_attempts = 3};
  const JobStatus status{JobState::buried, Failure::timeout, false, Priority{7},       1500ms,
                         TimePoint(9s),    TimePoint(8s),    4,     {1, 2, 3, 4, 5, 6}};
  const Job::Owner job = Job::make(
      {JobId{5}, TimePoint(1s), 2250ms, status, "", "key", "", "", "", "error", "body", "", &rule},
      tube.home);
  const JobImage image = job->image();
  EXPECT_EQ(image.id, JobId{5});
  EXPECT_EQ(image.created, TimePoint(1s));
  EXPECT_EQ(image.ttr, 2250ms);
  EXPECT_EQ(image.status, status);
  EXPECT_EQ(image.key, "key");
  EXPECT_EQ(image.error, "error");
  EXPECT_EQ(image.body, "body");
  EXPECT_TRUE(image.rule != nullptr && *image.rule == rule);
}

class JobIndexTest : public testing::Test {
 protected:
  void insert(std::uint64_t id) { index.insert(Job::make({.id = JobId{id}}, tube.home)); }
  void erase(std::uint64_t id) { index.erase(*index.find(JobId{id})); }
  std::uint64_t find(std::uint64_t id) const { return id_of(index.find(JobId{id})); }
  std::uint64_t find_from(std::uint64_t id) const { return id_of(index.find_from(JobId{id})); }
  static std::uint64_t id_of(const Job* job) { return job != nullptr ? number(job->id()) : 0; }

  Tube tube;
  JobIndex index;
};

TEST_F(JobIndexTest, FollowsAQueueThatKeepsUp) {
  insert(1);
  for (std::uint64_t id = 2; id < 300; ++id) {
    insert(id);
    ASSERT_EQ(find_from(2), id);
    erase(id);
    ASSERT_EQ(find(id), 0U);
    ASSERT_EQ(find_from(2), 0U);
  }
  EXPECT_EQ(find_from(0), 1U);
}

TEST_F(JobIndexTest, TakesIdsFarApartInAnyOrder) {
  insert(UINT64_MAX);
  insert(1);
  insert(1ULL << 40);
  EXPECT_EQ(find_from(2), 1ULL << 40);
  EXPECT_EQ(find_from((1ULL << 40) + 1), UINT64_MAX);
  EXPECT_EQ(find(65), 0U);
}

TEST_F(JobIndexTest, AgreesWithASetAsItFillsAndEmpties) {
  std::mt19937 random(1);
  std::set<std::uint64_t> ids;
  for (int step = 0; step < 12'000; ++step) {
    const std::uint64_t id = 1 + random() % 400;
    const bool filling = step / 3000 % 2 == 0;
    if (filling && ids.insert(id).second) {
      insert(id);
    } else if (!filling && ids.erase(id) == 1) {
      erase(id);
    }
    const std::uint64_t probe = 1 + random() % 500;
    const auto found = ids.lower_bound(probe);
    ASSERT_EQ(find(probe), ids.contains(probe) ? probe : 0) << "step " << step;
    ASSERT_EQ(find_from(probe), found != ids.end() ? *found : 0) << "step " << step;
  }
}

std::vector<Millis> first_waits(const Backoff& backoff) {
  return {backoff.after(1), backoff.after(2), backoff.after(3), backoff.after(4)};
}

TEST(Backoff, FollowsItsFormula) {
  using Waits = std::vector<Millis>;
  EXPECT_EQ(first_waits({}), (Waits{0s, 0s, 0s, 0s}));
  EXPECT_EQ(first_waits({Kind::linear, {1500ms}}), (Waits{1500ms, 3s, 4500ms, 6s}));
  EXPECT_EQ(first_waits({Kind::steps, {10s, 30s, 20s}}), (Waits{10s, 30s, 20s, 20s}));
  EXPECT_EQ(first_waits({Kind::exponential, {3s, 20s}}), (Waits{3s, 6s, 12s, 20s}));
  EXPECT_EQ(first_waits({Kind::exponential, {9s, 5s}}), (Waits{5s, 5s, 5s, 5s}));
}

TEST(Backoff, NeverOverflows) {
  for (const std::uint32_t attempt : {44U, 63U, 64U, 65U, 1000U, UINT32_MAX}) {
    EXPECT_EQ((Backoff{Kind::linear, {longest_wait}}.after(attempt)), longest_wait);
    EXPECT_EQ((Backoff{Kind::steps, {1s, 2s}}.after(attempt)), 2s);
    EXPECT_EQ((Backoff{Kind::exponential, {0s, 1h}}.after(attempt)), 0s);
    for (const Millis base : {1ms, longest_wait}) {
      EXPECT_EQ((Backoff{Kind::exponential, {base, longest_wait}}.after(attempt)), longest_wait);
    }
  }
}

/// The shortest and the longest of many waits.
std::pair<Millis, Millis> spread(Millis wait, std::uint32_t jitter) {
  const RetryRule rule{.backoff = Backoff{Kind::linear, {wait}}, .jitter = jitter};
  std::minstd_rand random(1);
  std::set<Millis> waits;
  for (int i = 0; i < 2000; ++i) {
    waits.insert(RuleInEffect({&rule}).wait_after(1, random));
  }
  return {*waits.begin(), *waits.rbegin()};
}

TEST(Jitter, ReachesItsPercentageEitherWayAndNoFurther) {
  EXPECT_EQ(spread(100ms, 0), std::pair(100ms, 100ms));
  EXPECT_EQ(spread(100ms, 20), std::pair(80ms, 120ms));
  EXPECT_EQ(spread(20ms, 100), std::pair(0ms, 40ms));
  EXPECT_EQ(spread(0ms, 100), std::pair(0ms, 0ms));
}

TEST(Jitter, StaysWithinTheLongestWait) {
  const auto range = spread(longest_wait, 100);
  EXPECT_GE(range.first, 0ms);
  EXPECT_EQ(range.second, longest_wait);
}

TEST(RuleInEffect, TakesEachPartFromTheStrongestRuleThatSetsIt) {
  const RetryRule job{.jitter = 0};
  const RetryRule tube{.max_attempts = 3, .jitter = 100};
  const RetryRule worker{.max_attempts = 9, .backoff = Backoff{Kind::linear, {7s}}};
  const RuleInEffect rule({&job, nullptr, &tube, &worker});
  std::minstd_rand random(1);
  EXPECT_EQ(rule.wait_after(2, random), 14s);
  EXPECT_FALSE(rule.is_last(2));
  EXPECT_TRUE(rule.is_last(3));
  EXPECT_TRUE(rule.is_last(4));
}

TEST(RuleInEffect, CountsZeroAndNoneAsSet) {
  const RetryRule job{.max_attempts = 0, .backoff = Backoff{}};
  const RetryRule tube{.max_attempts = 1, .backoff = Backoff{Kind::linear, {7s}}};
  const RuleInEffect rule({&job, &tube});
  std::minstd_rand random(1);
  EXPECT_TRUE(rule.governs());
  EXPECT_FALSE(rule.is_last(UINT32_MAX));
  EXPECT_EQ(rule.wait_after(1, random), 0s);
}

TEST(Histogram, EndsEachBucketAtItsBound) {
  for (std::size_t bucket = 0; bucket + 1 < Histogram::bounds.size(); ++bucket) {
    Histogram times;
    times.add(Histogram::bounds[bucket]);
    times.add(Histogram::bounds[bucket] + 1ns);
    EXPECT_EQ(times.in_bucket(bucket), 1U) << bucket;
    EXPECT_EQ(times.in_bucket(bucket + 1), 1U) << bucket;
  }
}

TEST(Histogram, TakesAnyDuration) {
  Histogram times;
  times.add(-5s);
  times.add(1500ms);
  EXPECT_EQ(times.in_bucket(0), 1U);
  EXPECT_DOUBLE_EQ(times.total_seconds(), 1.5);
  times.add(Duration::max());
  EXPECT_EQ(times.in_bucket(Histogram::bounds.size() - 1), 1U);
}

}  // namespace
}  // namespace haricot::storage
