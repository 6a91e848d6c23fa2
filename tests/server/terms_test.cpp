// Expiry, duplicates and groups, where the order of commands and turns matters.
#include "storage/text/digest.hpp"
#include "tests/server/transcript.hpp"

namespace haricot::server {
namespace {

class OnTerms : public Transcript {};

TEST_F(OnTerms, AReserveGetsPastAnyNumberOfExpiredJobs) {
  admin(repeated("put-with 0 ttl=1|", 3000) + "|put 2000 0 60 5|fresh");
  engine.set_time(queue.now() + 1s, engine.clock());
  EXPECT_EQ(admin("reserve-job 3000"), "NOT_FOUND");
  admin(repeated("put-with 0 ttl=1|", 3000));
  engine.set_time(queue.now() + 1s, engine.clock());
  EXPECT_EQ(worker("reserve-with-timeout 0"), "RESERVED 3001 5|fresh");
  EXPECT_EQ(tube({"total-expired", "current-jobs-ready"}), "6000 0");
}

TEST_F(OnTerms, ExpiredJobsOfOneTubeHoldUpNoWorkerOfAnother) {
  admin("pause-tube default 1|" + repeated("put-with 0 ttl=1|", 3000));
  Peer& other = connect();
  worker("reserve");
  other("watch t|ignore default|reserve");
  engine.set_time(queue.now() + 1s, engine.clock());
  admin.send("put-with 1 tube=t|a");
  EXPECT_EQ(other.received(), "RESERVED 3001 1|a");
  EXPECT_GT(queue.census().jobs, 2000);
  EXPECT_EQ(worker.replies(), "");
}

TEST_F(OnTerms, TheNextCommandFindsAWaitOver) {
  EXPECT_EQ(worker("put-with 1 group=g|a|put-with 1 wait-for=g pri=0|b|reserve|delete 1|"
                   "reserve-with-timeout 0|show-group g"),
            "INSERTED 1|INSERTED 2|RESERVED 1 1|a|DELETED|RESERVED 2 1|b|NOT_FOUND");
}

TEST_F(OnTerms, AFlushOfAllLeavesNoLinkOfAChain) {
  const std::string chain = repeated("put-with 0 group=g wait-for=g|", 1200);
  admin(chain);
  EXPECT_EQ(admin("flush-tube default all"), "FLUSHED 1200");
  admin(chain);
  EXPECT_EQ(admin("flush-tube * all"), "FLUSHED 1200");
  EXPECT_TRUE(queue.groups().all().empty());
}

TEST_F(OnTerms, RetryingAllRunsABuriedChainInItsOrder) {
  admin(
      "configure-tube default on-expiry=bury|put-with 1 group=g ttl=1|a|put-with 1 wait-for=g "
      "pri=0|b");
  pass(1s);
  EXPECT_EQ(admin.listed("list-jobs default buried", "failure"), R"("expired" "expired")");
  EXPECT_EQ(worker("kick 9|reserve|delete 1|reserve"),
            "KICKED 2|RESERVED 1 1|a|DELETED|RESERVED 2 1|b");
}

TEST_F(OnTerms, AWorkerThatHasLostItsJobCanStillRetryByAPut) {
  worker("configure-tube default key-by=body|put 0 0 1 1|a|reserve");
  pass(2s);
  EXPECT_EQ(admin("put 0 0 1 1|a"), "INSERTED 1");
  EXPECT_EQ(worker("put 0 0 1 1|a|delete 1|put 0 0 1 1|a"), "INSERTED 2|DELETED|INSERTED 2");
}

TEST_F(OnTerms, ThatHoldsAlsoAfterAnotherWorkersAttempt) {
  worker("configure-tube default key-by=body|put 0 0 1 1|a|reserve");
  pass(2s);
  admin("reserve|release 1 0 30");
  EXPECT_EQ(worker("put 0 0 1 1|a|delete 1"), "INSERTED 2|DELETED");
}

TEST_F(OnTerms, ALateDeleteTakesNoNewerChangeWithIt) {
  worker("put-with 2 key=k ttr=1|v1|reserve");
  pass(2s);
  EXPECT_EQ(admin("put-with 2 key=k on-duplicate=replace|v2"), "INSERTED 2");
  EXPECT_EQ(worker("delete 1|reserve"), "DELETED|RESERVED 2 2|v2");
}

TEST_F(OnTerms, ALateRetryUndoesNoNewerChange) {
  worker("configure-tube default key-by=/0 on-duplicate=replace|put 0 0 1 5|[7,1]|reserve");
  admin("put 0 0 1 5|[7,2]");
  pass(2s);
  EXPECT_EQ(worker("put 0 0 1 5|[7,1]|delete 1|peek 2"), "INSERTED 3|DELETED|FOUND 2 5|[7,2]");
  EXPECT_EQ(worker("reserve-job 3|delete 3|put 0 0 1 5|[7,3]"),
            "RESERVED 3 5|[7,1]|DELETED|INSERTED 2");
}

TEST_F(OnTerms, AFailedJobThatIsDeletedLeavesNoKey) {
  worker("configure-tube default key-ttl=1h|put-with 0 key=k||reserve|fail 1 0||delete 1");
  EXPECT_EQ(admin("put-with 0 key=k|"), "INSERTED 2");
}

TEST_F(OnTerms, AHolderIsToldOfItsOwnKeyInATubeWithoutSettings) {
  EXPECT_EQ(worker("put-with 1 key=k|a|reserve|put-with 1 key=k|a"),
            "INSERTED 1|RESERVED 1 1|a|EXISTS 1");
}

TEST_F(OnTerms, ALargeBodysDigestTakesSeveralTurnsAndIsThatOfAllOfIt) {
  engine.context().set_limits({.max_job_size = 4 << 20});
  admin("configure-tube default key-by=body");
  const std::string body(3 << 20, 'x');
  admin.send("put 0 0 60 3145728|" + body);
  EXPECT_EQ(admin.received(), "");
  EXPECT_EQ(admin.replies(), "INSERTED 1");
  EXPECT_EQ(admin("put 0 0 60 3145728|" + body), "INSERTED 1");
  EXPECT_EQ(admin("put 0 0 60 3145728|" + body.substr(1) + "y"), "INSERTED 2");
  EXPECT_EQ(queue.find_job(storage::JobId{1})->key(), storage::text::digest_of(body));
  EXPECT_EQ(storage::text::digest_of("abc"),
            "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

}  // namespace
}  // namespace haricot::server
