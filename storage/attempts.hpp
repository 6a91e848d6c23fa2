// The rules of a job's attempts: the status that it gets when one begins, and from each way in
// which one can end. Nothing here changes a job. A buried status is left without its place in line.
#pragma once

#include "storage/attempt_log.hpp"
#include "storage/change.hpp"
#include "storage/job.hpp"

namespace haricot::storage::attempts {

JobReserved begin(const Job& job, ClientId holder, TimePoint now);

/// Retries the job or buries it, by its own rule, then its tube's, then the worker's if it has one.
JobStatus after_failure(const Job& job, Failure cause, const RetryRule* workers_rule, TimePoint now,
                        std::minstd_rand& random);
/// A failure, but a delay that the worker gives beats the backoff.
JobStatus after_release(const Job& job, Priority priority, Seconds delay, TimePoint now,
                        std::minstd_rand& random);
JobStatus after_burial(const Job& job, Priority priority, TimePoint now);
/// The attempt does not count.
JobStatus after_return(const Job& job, TimePoint now);
/// As if the attempt had not begun, for a job whose worker was lost with another process.
JobStatus after_take_over(const Job& job, TimePoint now);
JobStatus after_take_over(JobStatus status, TimePoint created, TimePoint now);
/// The job's body is lost. An attempt that is under way does not count.
JobStatus after_loss(const Job& job, TimePoint now);

/// It is buried without an attempt.
JobStatus after_giving_up(const Job& job, Failure cause, TimePoint now);
/// Its wait for a group is over. Its delay may not be.
JobStatus after_wait(const Job& job, TimePoint now);

/// A buried job starts its attempts afresh, and loses an expiry that has passed. The tube may have
/// `reserves` start afresh too.
JobStatus after_kick(const Job& job, TimePoint now);

/// Its time differs from what it was, which is how an inherited `Mark` tells.
JobStatus after_move(const Job& job, TimePoint now);

/// For a reserved job: what has been reported of the attempt that is under way.
Report report_on(const Job& job);

/// Whether the error text is from an earlier attempt than the last that failed.
bool error_is_old(std::string_view error, Failure failure, std::string_view attempts);

Ending ending_of(Failure failure);

}  // namespace haricot::storage::attempts
