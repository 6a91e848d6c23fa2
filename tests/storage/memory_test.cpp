// The queue's memory with patterns, rates, lanes, keys, groups and schedules: its account of it,
// and running out of it.
#include "tests/storage/bare_queue.hpp"

namespace {

/// While it is set, so many more allocations succeed.
std::optional<std::size_t> allocations_left;

bool may_allocate() {
  if (allocations_left > 0U) {
    --*allocations_left;
    return true;
  }
  return !allocations_left;
}

}  // namespace

// The linker wraps the two forms of `operator new`. Replacing them would turn off the sanitizer's
// checks of each `delete`.
extern "C" {
void* __real__Znwm(std::size_t size);
void* __real__ZnwmRKSt9nothrow_t(std::size_t size, const std::nothrow_t& tag);

void* __wrap__Znwm(std::size_t size) {
  return may_allocate() ? __real__Znwm(size) : throw std::bad_alloc();
}
void* __wrap__ZnwmRKSt9nothrow_t(std::size_t size, const std::nothrow_t& tag) {
  return may_allocate() ? __real__ZnwmRKSt9nothrow_t(size, tag) : nullptr;
}
}

namespace haricot::storage {
namespace {

using namespace std::chrono_literals;

class Footprint : public testing::Test, public BareQueue {};

TEST_F(Footprint, CountsLanesAndReturnsToWhereItWas) {
  const std::uint64_t at_first = queue.footprint();
  configure("t*", "weight=2 rate=1/s burst=500 ordered=true");
  configure("t1", "lane-max-reserved=1");
  Client& client = worker_of({"t1", "t2", "u"});
  const std::uint64_t without_jobs = queue.footprint();
  for (std::size_t lane = 0; lane < 200; ++lane) {
    Job& job = put("t1", std::string(1 + lane, 'x'));
    put({.status = {.delay = 1s}, .tube = "t2", .lane = std::to_string(lane % 7)});
    if (lane % 3 == 0) {
      queue.move(job, lane % 2 == 0 ? "t2" : "u");
    } else if (lane % 3 == 1) {
      queue.edit(job, "a longer body", nullptr);
    }
  }
  EXPECT_GT(queue.footprint(), without_jobs + 400 * sizeof(Job) + 200 * sizeof(Lane));
  pass(1s);
  queue.release(*queue.reserve(client), usual, 0s);
  EXPECT_EQ(work(client, 400).find('-'), std::string::npos);
  queue.disconnect(client);
  configure("t1", "");
  const std::uint64_t with_buckets = queue.footprint();
  pass(500s);
  EXPECT_LT(queue.footprint(), with_buckets);
  configure("t*", "");
  EXPECT_EQ(queue.footprint(), at_first);
}

TEST_F(Footprint, LosesTheBucketsOfVanishedTubesWithTheirRate) {
  const std::uint64_t at_first = queue.footprint();
  configure("*", "rate=1/365d");
  Client& client = worker_of({"t"});
  put("t");
  work(client);
  queue.disconnect(client);
  configure("*", "");
  EXPECT_EQ(queue.footprint(), at_first);
}

TEST_F(Footprint, LosesATubeThatOnlyItsPauseKept) {
  const std::uint64_t at_first = queue.footprint();
  EXPECT_EQ(queue.pause("t", 1h), Verdict::done);
  EXPECT_EQ(queue.pause(queue.find_tube("t")->name, 0s), Verdict::done);
  EXPECT_EQ(queue.footprint(), at_first);
}

TEST_F(Footprint, CountsTermsKeysAndSchedulesAndReturnsToWhereItWas) {
  const std::uint64_t at_first = queue.footprint();
  configure("t*", "ttl=10 on-expiry=bury keep-failed=10 key-ttl=100");
  queue.store({"s", "t", "every=5", "", "a body that is to be replaced"});
  queue.store({"s", "t", "every=5"});
  for (std::size_t each = 0; each < 200; ++each) {
    const std::string key(1 + each % 150, 'k');
    const std::string group(1 + each % 40, 'g');
    Job& job = put({.tube = "t1", .key = key, .group = group, .wait_for = each % 2 ? "g" : ""});
    if (each % 5 == 1) {
      queue.move(job, "t" + std::to_string(each));
    } else if (each % 5 == 2) {
      queue.replace(job, {.status = {.delay = 1s}, .body = "a longer body"});
    } else if (each % 7 == 3) {
      queue.remove(job);
    }
  }
  EXPECT_GT(queue.footprint(), at_first + 150 * (sizeof(JobExtras) + sizeof(Terms) + sizeof(Tie)));
  pass(50s);
  queue.store(ScheduleChanged{"s"});
  configure("t*", "");
  ASSERT_EQ(queue.census().jobs, 0U);
  EXPECT_GT(queue.footprint(), at_first + queue.kept_keys().size() * sizeof(KeptKey));
  pass(50s);
  EXPECT_EQ(queue.footprint(), at_first);
}

class NoMemoryAtAll : public testing::Test, public BareQueue {};

TEST_F(NoMemoryAtAll, JobsStillExpireStartAndAreDeleted) {
  configure("t", "ttl=1 on-expiry=bury keep-failed=1 key-ttl=60");
  configure("u", "ordered=true");
  put({.tube = "t", .group = "failing"});
  put({.tube = "u", .wait_for = "failing"});
  Job& member = put({.tube = "t", .key = "k", .group = "g"});
  put({.tube = "u", .wait_for = "g"});
  allocations_left = 0;
  queue.remove(member);
  pass(2s);
  allocations_left.reset();
  EXPECT_EQ(queue.census().by_state, (std::array<std::uint64_t, 4>{1, 0, 0, 1}));
  EXPECT_EQ(queue.totals().discarded, 1U);
}

/// A queue that has some of everything, for one operation to fail in.
class Scene final : public BareQueue, public Journal {
 public:
  Scene() {
    queue.report_to(*this);
    configure("t*", "weight=2 rate=1/s burst=50 lane-by=/t");
    configure("t-o*", "ordered=true");
    configure("t-own", "weight=1");
    for (const std::string_view tube : {"t-1", "t-own", "plain"}) {
      put(tube);
      put(tube, tube != "plain" ? "a lane with a long name" : "");
      put({.status = {.delay = 1s}, .tube = tube, .key = "k" + std::string(tube)});
    }
    put({.status = {.state = JobState::buried}, .tube = "t-own"});
    put({.status = {.expires = TimePoint(1h)}, .tube = "u", .key = "member", .group = "g"});
    put({.tube = "u", .key = "waiter", .wait_for = "g"});
    queue.keep_key("u", "kept", 1h);
    queue.store({"s", "u", "every=5"});
    queue.watch_only(client, Names{"t-1", "t-own", "plain"});
  }

  void append(Batch /*batch*/) override { ++batches_; }
  Job& job(std::uint64_t id) const { return *queue.find_job(JobId{id}); }

  /// All that can be seen of it now, and then what it delivers.
  std::string use_up() {
    std::ostringstream out;
    out << batches_ << " batches, ids to " << number(queue.highest_id()) << '\n';
    std::string last_seen;
    queue.tubes().patterns().visit_after(last_seen, [&](const Pattern& pattern) {
      out << pattern.name << ' ' << format_settings(pattern.profile->settings) << '\n';
      return true;
    });
    for (const Tube& tube : queue.tubes().in_order()) {
      out << tube.name << ' ' << format_settings(tube.settings()) << ", " << tube.lane_count()
          << " lanes, " << tube.census.jobs << " jobs of " << tube.census.bytes << " bytes\n";
      queue.watch(client, tube.name);
    }
    describe_terms(out);
    for (int second = 0; second < 2; ++second, pass(1s)) {
      while (Job* next = queue.reserve(client)) {
        out << number(next->id()) << ':' << next->lane() << ' ';
        queue.remove(*next);
      }
    }
    return out.str();
  }

  Client& client = queue.connect(*this);
  /// Made ahead, so that an operation allocates only in the queue.
  const TubeSettings strict = settings_from(
      "weight=5 rate=1/m burst=2 ordered=true lane-max-reserved=1 lane-by=/a/rather/long/pointer");
  const std::string large_body = std::string(Job::shared_body_size, 'x');

 private:
  void describe_terms(std::ostream& out) const {
    for (Job* each = queue.find_job_from({}); each; each = queue.find_job_from(next(each->id()))) {
      out << each->key() << (queue.find_keyed(each->tube().name, each->key()) == each) << ' '
          << each->body() << each->status().expires.time_since_epoch().count() << '\n';
    }
    for (const auto& [name, group] : queue.groups().all()) {
      out << name << ' ' << group.members() << ' ' << group.waiting.size() << '\n';
    }
    for (const auto& [name, schedule] : queue.schedules().all()) {
      out << name << ' ' << schedule.body << ' ' << schedule.progress.runs << '\n';
    }
    out << queue.kept_keys().size() << " kept keys\n";
  }

  std::size_t batches_ = 0;
};

struct Operation {
  const char* name;
  void (*run)(Scene& scene);
};

void PrintTo(const Operation& operation, std::ostream* out) {
  *out << operation.name;
}

class WithoutMemory : public testing::TestWithParam<Operation> {
 protected:
  /// False if it threw.
  static bool run_with(std::size_t allocations, Scene& scene) try {
    allocations_left = allocations;
    GetParam().run(scene);
    allocations_left.reset();
    return true;
  } catch (const std::bad_alloc&) {
    allocations_left.reset();
    return false;
  }
};

TEST_P(WithoutMemory, AnOperationHasNoEffectAndCanBeTriedAgain) {
  const std::string undone = Scene().use_up();
  Scene spared;
  GetParam().run(spared);
  const std::string done = spared.use_up();
  ASSERT_NE(done, undone);
  for (std::size_t allocations = 0;; ++allocations) {
    SCOPED_TRACE(allocations);
    Scene scene;
    if (run_with(allocations, scene)) {
      EXPECT_EQ(scene.use_up(), done);
      EXPECT_GT(allocations, 0U);
      break;
    }
    EXPECT_EQ(scene.use_up(), undone);
    Scene again;
    ASSERT_FALSE(run_with(allocations, again));
    GetParam().run(again);
    EXPECT_EQ(again.use_up(), done);
  }
}

constexpr auto operations = std::to_array<Operation>({
    {"PutALargeBody", [](Scene& s) { s.put({.tube = "plain", .body = s.large_body}); }},
    {"PutInANewLane",
     [](Scene& s) { s.put({.tube = "t-1", .body = R"({"t":"a tenant with a long name"})"}); }},
    {"PutInATubesFirstLane", [](Scene& s) { s.put({.tube = "plain", .key = "k", .lane = "a"}); }},
    {"PutInANewOrderedTube",
     [](Scene& s) { s.put({.status = {.delay = 1s}, .tube = "t-other", .lane = "a"}); }},
    {"Reserve", [](Scene& s) { s.queue.reserve(s.client); }},
    {"KickToTheLastPlace", [](Scene& s) { s.queue.kick(s.job(10)); }},
    {"MoveWithItsLane", [](Scene& s) { s.queue.move(s.job(2), "plain"); }},
    {"MoveToANewTube", [](Scene& s) { s.queue.move(s.job(3), "t-other"); }},
    {"EditInALane", [](Scene& s) { s.queue.edit(s.job(5), "new", nullptr); }},
    {"ConfigureATube", [](Scene& s) { s.queue.configure("plain", s.strict); }},
    {"ConfigureANewTube", [](Scene& s) { s.queue.configure("t-new", s.strict); }},
    {"AddAPatternAboveOthers", [](Scene& s) { s.queue.configure("*", s.strict); }},
    {"ChangeAPattern", [](Scene& s) { s.queue.configure("t*", s.strict); }},
    {"RemoveAPattern", [](Scene& s) { s.queue.configure("t*", {}); }},
    {"ImposeAPattern", [](Scene& s) { s.queue.impose("*", s.strict); }},
    {"PutWithAllTerms",
     [](Scene& s) {
       const ScheduleAdvanced advance{"s", {.runs = 1}};
       s.put({.status = {.expires = TimePoint(1h)},
              .tube = "v",
              .key = "a key that is rather long",
              .group = "a new group with a long name",
              .wait_for = "g",
              .advance = &advance});
     }},
    {"PutThatTakesAJobsKey", [](Scene& s) { s.put({.tube = "u", .key = "member"}); }},
    {"PutThatTakesAKeptKey", [](Scene& s) { s.put({.tube = "u", .key = "kept"}); }},
    {"ReplaceAMember", [](Scene& s) { s.queue.replace(s.job(11), {.body = "new"}); }},
    {"ReplaceAWaitingJob",
     [](Scene& s) { s.queue.replace(s.job(12), {.status = {.expires = TimePoint(1h)}}); }},
    {"MoveAMember", [](Scene& s) { s.queue.move(s.job(11), "v"); }},
    {"KeepAKey", [](Scene& s) { s.queue.keep_key("u", "a key that is rather long", 1h); }},
    {"ReplaceASchedule",
     [](Scene& s) { s.queue.store({"s", "u", "every=5", "", "a body that is rather long"}); }},
});

INSTANTIATE_TEST_SUITE_P(Each, WithoutMemory, testing::ValuesIn(operations),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace haricot::storage
