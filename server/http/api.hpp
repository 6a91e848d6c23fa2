// The handlers of /api/v1. They read the queue directly, and change it only through a `Mutation`.
#pragma once

#include "server/http/routes.hpp"

namespace haricot::server::http {

Problem bad_value(std::string_view name, std::string_view value, std::string_view expected);

namespace api {

Plan list_routes(const Call& call);
Plan read_server(const Call& call);
Plan pause_all(const Call& call);
Plan resume_all(const Call& call);

Plan list_tubes(const Call& call);
Plan read_tube(const Call& call);
Plan list_lanes(const Call& call);
Plan pause_tube(const Call& call);
Plan resume_tube(const Call& call);
Plan read_trend(const Call& call);

Plan read_settings(const Call& call);
Plan configure_tube(const Call& call);
Plan list_patterns(const Call& call);

Plan list_connections(const Call& call);
Plan close_connection(const Call& call);

Plan list_jobs(const Call& call);
Plan count_jobs(const Call& call);
Plan kick_tube(const Call& call);
Plan flush_tube(const Call& call);
Plan move_jobs(const Call& call);
Plan set_jobs(const Call& call);
Plan rerun_jobs(const Call& call);

Plan put_job(const Call& call);
Plan read_job(const Call& call);
Plan read_body(const Call& call);
Plan read_error(const Call& call);
Plan retry_job(const Call& call);
Plan delete_job(const Call& call);
Plan edit_job(const Call& call);
Plan move_job(const Call& call);
Plan set_job(const Call& call);
Plan release_job(const Call& call);
Plan report_job(const Call& call);

Plan read_finished(const Call& call);
Plan read_finished_body(const Call& call);
Plan read_finished_error(const Call& call);
Plan rerun_job(const Call& call);

Plan list_schedules(const Call& call);
Plan read_schedule(const Call& call);
Plan read_schedule_body(const Call& call);
Plan put_schedule(const Call& call);
Plan remove_schedule(const Call& call);
Plan pause_schedule(const Call& call);
Plan resume_schedule(const Call& call);
Plan run_schedule(const Call& call);

Plan list_groups(const Call& call);
Plan read_group(const Call& call);
Plan list_keys(const Call& call);
Plan free_key(const Call& call);

Plan begin_backup(const Call& call);
Plan read_backup(const Call& call);
Plan end_backup(const Call& call);
Plan begin_restore(const Call& call);
Plan write_restore(const Call& call);
Plan end_restore(const Call& call);
Plan abandon_restore(const Call& call);

Plan read_cluster(const Call& call);
Plan step_down(const Call& call);

}  // namespace api
}  // namespace haricot::server::http
