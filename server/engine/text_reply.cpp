#include "server/engine/text_reply.hpp"

#include "server/report/stats.hpp"
#include "storage/overloaded.hpp"

namespace haricot::server {
namespace {

using protocol::Status;

/// It is no set of lambdas, since each reply would first fill in the captures of them all.
struct TextWriter {
  void operator()(Status status) const { outbox.add(status); }
  void operator()(const result::Number& number) const { outbox.add(number.status, number.value); }
  void operator()(result::UsedTube used) const {
    outbox.add(Status::using_tube, std::string_view(used.tube->name));
  }
  void operator()(result::NewMark /*mark*/) const {
    outbox.add(Status::marked, source.context().marks().issue());
  }
  void operator()(result::Body body) const { outbox.add_job(body.status, *body.job); }
  void operator()(result::Delivery delivery) const {
    outbox.add_job(Status::reserved, *delivery.job);
  }
  void operator()(result::ErrorText text) const {
    outbox.add_found(text.job->id(), text.job->error());
  }
  void operator()(result::ServerStats stats) const {
    outbox.add_ok(server_stats(source, *stats.within));
  }
  void operator()(result::ClusterStats /*stats*/) const {
    outbox.add_ok(cluster_stats(source.context().cluster()->status()));
  }
  void operator()(result::EtcdStats /*stats*/) const {
    outbox.add_ok(etcd_stats(source.context().cluster()->status()));
  }
  void operator()(result::TubeStats stats) const { outbox.add_ok(tube_stats(source, *stats.tube)); }
  void operator()(result::JobStats stats) const { outbox.add_ok(job_stats(source, *stats.job)); }
  void operator()(const result::JobList& list) const {
    outbox.add_ok(job_list(source, storage::list_jobs(source.queue(), *list.tube, list.state,
                                                      list.after, list.limit)));
  }
  void operator()(result::TubeList list) const {
    outbox.add_list(std::make_unique<NameList>(source.queue().tubes(), *list.within));
  }
  void operator()(result::WatchList list) const {
    outbox.add_list(std::make_unique<NameList>(*list.client));
  }
  void operator()(result::Help help) const {
    outbox.add_ok(help.row != nullptr ? command_help(*help.row) : general_help());
  }
  void operator()(result::Repaired repaired) const {
    outbox.add_ok(repair_report(*repaired.outcome));
  }
  void operator()(result::Found found) const {
    outbox.add_ok(search_report(source, *found.search));
  }
  void operator()(result::Shown shown) const { outbox.add_ok(job_report(source, shown.job)); }
  void operator()(result::FinishedBody body) const {
    outbox.add_found(body.job->id(), body.job->body());
  }
  void operator()(const result::Connections& page) const {
    outbox.add_ok(connection_list(source, page));
  }
  void operator()(const result::PatternList& page) const {
    outbox.add_ok(pattern_list(source, page));
  }
  void operator()(result::LaneList list) const { outbox.add_ok(lane_list(source, list)); }
  void operator()(result::Settings settings) const {
    outbox.add_ok(settings_report(source, settings.name));
  }
  void operator()(result::ScheduleShown shown) const { outbox.add_ok(schedule_report(shown)); }
  void operator()(result::ScheduleBody body) const { outbox.add_ok(body.schedule->body); }
  void operator()(const result::ScheduleList& page) const {
    outbox.add_ok(schedule_list(source, page));
  }
  void operator()(result::BadTiming fault) const { outbox.add(Status::refused, fault.field); }
  void operator()(const result::GroupShown& shown) const {
    outbox.add_ok(group_report(source, shown));
  }
  void operator()(const result::GroupList& page) const { outbox.add_ok(group_list(source, page)); }
  void operator()(const result::KeyList& page) const { outbox.add_ok(key_list(source, page)); }
  void operator()(result::BackupPiece piece) const { outbox.add_ok(piece.bytes); }
  void operator()(protocol::BackupFault fault) const {
    outbox.add(Status::refused, word_of(fault));
  }
  // Classic clients know no other words for a refusal. The server's log has the cause.
  void operator()(Refusal refusal) const {
    outbox.add(is_draining(refusal) ? Status::draining : Status::out_of_memory);
  }
  void operator()(Pending /*pending*/) const {}

  const ReportSource& source;
  Outbox& outbox;
};

}  // namespace

void write_reply(const Result& result, const ReportSource& source, Outbox& outbox) {
  storage::visit_inline(TextWriter{source, outbox}, result);
}

}  // namespace haricot::server
