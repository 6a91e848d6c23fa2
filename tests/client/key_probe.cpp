// The library's calls for duplicates and kept keys. library_probe.cpp says how they are run.
#include "tests/client/probe_client.hpp"

namespace haricot {
namespace {

std::vector<KeptKey> numbered_keys(const std::string& tube, std::size_t count) {
  std::vector<KeptKey> keys;
  keys.reserve(count);
  while (keys.size() < count) {
    keys.push_back({tube, std::to_string(keys.size()), 1h});
  }
  return keys;
}

TEST(Haricot, TellsWhetherAPutHasReplacedAJob) {
  Client client = connect();
  NewJob job{.body = "old", .key = "k", .on_duplicate = OnDuplicate::replace};
  const PutResult first = client.put(job);
  job.body = "new";
  const PutResult second = client.put(job);
  EXPECT_EQ(first.outcome, Put::inserted);
  EXPECT_EQ(second.outcome, Put::replaced);
  EXPECT_TRUE(second.stored());
  EXPECT_EQ(second.id, first.id);

  client.configure_tube("default", {.on_duplicate = OnDuplicate::replace});
  EXPECT_EQ(client.put({.key = "k", .on_duplicate = OnDuplicate::ignore}).outcome, Put::exists);
  EXPECT_EQ(body_of(client.peek(first.id)), "new");
}

TEST(Haricot, ListsAndFreesKeptKeys) {
  Client client = connect();
  const TubeSettings settings{.key_by = "/order%20id", .key_ttl = 1h};
  client.configure_tube("default", settings);
  EXPECT_EQ(client.show_settings("default").own, settings);
  const NewJob job{.body = R"({"order id":7})"};
  const JobId id = client.put(job).id;
  EXPECT_EQ(client.put({.body = job.body, .ignores_key_by = true}).outcome, Put::inserted);
  EXPECT_FALSE(client.free_key("default", "7"));
  client.delete_job(id);
  EXPECT_EQ(client.put(job).outcome, Put::exists);

  const KeyPage page = client.list_keys(every_tube);
  ASSERT_EQ(page.keys.size(), 1U);
  EXPECT_EQ(page.keys[0].tube + ' ' + page.keys[0].key, "default 7");
  EXPECT_EQ(page.keys[0].id, id);
  EXPECT_GT(page.keys[0].time_left, 50min);
  EXPECT_TRUE(client.list_keys("none").keys.empty());
  EXPECT_TRUE(client.free_key("default", "7"));
  EXPECT_EQ(client.put(job).outcome, Put::inserted);
}

TEST(Haricot, KeepsMoreKeysThanOneWindowHas) {
  Client client = connect();
  client.put({.tube = "a", .key = "1500"});
  EXPECT_EQ(client.keep_keys(numbered_keys("a", 2500)), 2499U);
  EXPECT_EQ(client.keep_keys(numbered_keys("a", 3)), 0U);
  EXPECT_EQ(client.put({.tube = "a", .key = "2499"}).outcome, Put::exists);
  for (const KeptKey& bad :
       {KeptKey{"a", "k", 0s}, KeptKey{"a", "k ttl=1", 1s}, KeptKey{"", "k", 1s}}) {
    EXPECT_EQ(error_of([&] { client.keep_keys({&bad, 1}); }), Error::Kind::bad_argument);
  }
}

TEST(ShopOperator, StaysInStepAfterARefusedKey) {
  Client client = connect();
  const std::vector<KeptKey> keys{{"bank", "k", 1h}, {"shop-a", "k", 1h}};
  EXPECT_EQ(error_of([&] { client.keep_keys(keys); }), Error::Kind::forbidden);
  EXPECT_TRUE(client.free_key("shop-a", "k"));
}

TEST(FirstNodeDrops, RepeatsKeepingAKeyButNotFreeingIt) {
  EXPECT_EQ(connect().keep_keys(numbered_keys("a", 1)), 0U);
  EXPECT_EQ(error_of([] { connect().free_key("a", "0"); }), Error::Kind::connection_lost);
  EXPECT_TRUE(connect().list_keys("a").keys.empty());
}

TEST(BeforeSchedules, IsSentNoRuleForDuplicates) {
  Client client = connect();
  const std::vector<std::function<void()>> calls{
      [&] { client.put({.key = "k", .on_duplicate = OnDuplicate::replace}); },
      [&] { client.configure_tube("a", {.key_by = "body"}); }, [&] { client.list_keys("a"); },
      [&] { client.keep_keys(numbered_keys("a", 2)); }, [&] { client.free_key("a", "k"); }};
  for (const auto& call : calls) {
    EXPECT_EQ(error_of(call), Error::Kind::unsupported);
  }
}

}  // namespace
}  // namespace haricot
