#include "server/engine/text_reply.hpp"

#include "server/report/stats.hpp"
#include "storage/overloaded.hpp"

namespace haricot::server {

void write_reply(const Result& result, const ReportSource& source, Outbox& outbox) {
  using protocol::Status;
  const storage::Overloaded write{
      [&](Status status) { outbox.add(status); },
      [&](const result::Number& number) { outbox.add(number.status, number.value); },
      [&](result::UsedTube used) {
        outbox.add(Status::using_tube, std::string_view(used.tube->name));
      },
      [&](result::NewMark /*mark*/) {
        outbox.add(Status::marked, source.context().marks().issue());
      },
      [&](result::Body body) { outbox.add_job(body.status, *body.job); },
      [&](result::Delivery delivery) { outbox.add_job(Status::reserved, *delivery.job); },
      [&](result::ErrorText text) { outbox.add_found(text.job->id(), text.job->error()); },
      [&](result::ServerStats stats) { outbox.add_ok(server_stats(source, *stats.within)); },
      [&](result::ClusterStats /*stats*/) {
        outbox.add_ok(cluster_stats(source.context().cluster()->status()));
      },
      [&](result::EtcdStats /*stats*/) {
        outbox.add_ok(etcd_stats(source.context().cluster()->status()));
      },
      [&](result::TubeStats stats) { outbox.add_ok(tube_stats(source, *stats.tube)); },
      [&](result::JobStats stats) { outbox.add_ok(job_stats(source, *stats.job)); },
      [&](const result::JobList& list) {
        outbox.add_ok(job_list(source, storage::list_jobs(source.queue(), *list.tube, list.state,
                                                          list.after, list.limit)));
      },
      [&](result::TubeList list) {
        outbox.add_list(std::make_unique<NameList>(source.queue().tubes(), *list.within));
      },
      [&](result::WatchList list) { outbox.add_list(std::make_unique<NameList>(*list.client)); },
      [&](result::Help help) {
        outbox.add_ok(help.row != nullptr ? command_help(*help.row) : general_help());
      },
      [&](result::Repaired repaired) { outbox.add_ok(repair_report(*repaired.outcome)); },
      [&](result::Found found) { outbox.add_ok(search_report(source, *found.search)); },
      [&](result::Shown shown) { outbox.add_ok(job_report(source, shown.job)); },
      [&](result::FinishedBody body) { outbox.add_found(body.job->id(), body.job->body()); },
      [&](const result::Connections& page) { outbox.add_ok(connection_list(source, page)); },
      [&](const result::PatternList& page) { outbox.add_ok(pattern_list(source, page)); },
      [&](result::LaneList list) { outbox.add_ok(lane_list(source, list)); },
      [&](result::Settings settings) { outbox.add_ok(settings_report(source, settings.name)); },
      [&](result::ScheduleShown shown) { outbox.add_ok(schedule_report(shown)); },
      [&](result::ScheduleBody body) { outbox.add_ok(body.schedule->body); },
      [&](const result::ScheduleList& page) { outbox.add_ok(schedule_list(source, page)); },
      [&](result::BadTiming fault) { outbox.add(Status::refused, fault.field); },
      [&](const result::GroupShown& shown) { outbox.add_ok(group_report(source, shown)); },
      [&](const result::GroupList& page) { outbox.add_ok(group_list(source, page)); },
      [&](const result::KeyList& page) { outbox.add_ok(key_list(source, page)); },
      [&](result::BackupPiece piece) { outbox.add_ok(piece.bytes); },
      [&](protocol::BackupFault fault) { outbox.add(Status::refused, word_of(fault)); },
      // Classic clients know no other words for a refusal. The server's log has the cause.
      [&](Refusal refusal) {
        outbox.add(is_draining(refusal) ? Status::draining : Status::out_of_memory);
      },
      [](Pending /*pending*/) {},
  };
  std::visit(write, result);
}

}  // namespace haricot::server
