// The texts of the protocol's stats, job lists and help.
#pragma once

#include <string>

#include "server/report/source.hpp"
#include "storage/listing.hpp"

namespace haricot::server {

std::string server_stats(const ReportSource& source, const protocol::TubeSet& within = {});
std::string cluster_stats(const ClusterStatus& cluster);
std::string etcd_stats(const ClusterStatus& cluster);
std::string tube_stats(const ReportSource& source, const storage::Tube& tube);
std::string job_stats(const ReportSource& source, const storage::Job& job);

std::string job_list(const ReportSource& source, const storage::JobPage& page);
std::string lane_list(const ReportSource& source, const result::LaneList& wanted);
std::string pattern_list(const ReportSource& source, const result::PatternList& wanted);
std::string settings_report(const ReportSource& source, std::string_view name);

std::string job_report(const ReportSource& source, const storage::Candidate& job);
std::string search_report(const ReportSource& source, const storage::Search& search);
std::string repair_report(const storage::Sweep::Outcome& outcome);
std::string connection_list(const ReportSource& source, const result::Connections& wanted);

std::string schedule_report(result::ScheduleShown shown);
std::string schedule_list(const ReportSource& source, const result::ScheduleList& wanted);
std::string group_report(const ReportSource& source, const result::GroupShown& shown);
std::string group_list(const ReportSource& source, const result::GroupList& wanted);
std::string key_list(const ReportSource& source, const result::KeyList& wanted);

std::string general_help();
std::string command_help(const protocol::CommandRow& row);

}  // namespace haricot::server
