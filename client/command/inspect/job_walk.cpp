#include "client/command/inspect/job_walk.hpp"

#include "client/command/base/id_set.hpp"
#include "client/command/base/job_search.hpp"
#include "client/command/base/missing_tubes.hpp"
#include "client/newer_commands.hpp"
#include "client/selection.hpp"

namespace haricot::command {
namespace {

/// Ends a listing that the server cannot limit.
struct LimitReached {};

/// What only a search can give. Empty if a plain listing will do.
std::string_view feature_of(const Invocation& given) {
  if (given.history) {
    return "history";
  }
  if (!given.group_by.empty()) {
    return "--group-by";
  }
  if (given.filter != JobFilter{}) {
    return "a filter";
  }
  return given.label ? "--label" : "";
}

std::uint64_t time_of_next(const JobPager& pager) {
  return figure(pager.next(), "finished-at");
}

}  // namespace

bool shows_labels(const Invocation& given) {
  return given.label || output_is_terminal();
}

JobWalk::JobWalk(Context& context)
    : context_(context), wanted_(context.given.limit.value_or(UINT64_MAX)) {
  const std::string_view feature = feature_of(context.given);
  context.for_each_share([&](Client& server, const Tubes& tubes) {
    if (!feature.empty()) {
      require_newer_server(server, feature);
    }
    warn_of_missing_tubes(context, server, tubes);
    shares_.push_back({&server, tubes});
  });
}

void JobWalk::each_live(const std::vector<State>& states, const Visit& visit) {
  for (const Share& share : std::vector(shares_)) {
    if (wanted_ > 0 && !context_.attempt([&] { list_share(share, states, visit); })) {
      drop(*share.server);
    }
  }
}

void JobWalk::list_share(const Share& share, const std::vector<State>& states, const Visit& visit) {
  Client& server = *share.server;
  const Invocation& given = context_.given;
  // A label may cost the server a read from its disk, so it is asked for only to be shown.
  const bool wants_labels = given.json || shows_labels(given);
  if (!feature_of(given).empty() ||
      (wants_labels && client::knows_newer_commands(client::Connection::of(server)))) {
    Progress progress("jobs listed");
    for (const std::string& tube : share.tubes) {
      search_tube(server, tube, states, [&](Client& /*server*/, const Stats& job) {
        visit(server, job);
        progress.advance();
      });
    }
    return;
  }
  try {
    for_each_job(context_, server, share.tubes, states, [&](const Stats& job) {
      take(server, job, visit);
      if (wanted_ == 0) {
        throw LimitReached{};
      }
    });
  } catch (const LimitReached&) {
    return;
  }
}

void JobWalk::search_tube(Client& server, const std::string& tube, const std::vector<State>& states,
                          const Visit& visit) {
  IdSet seen;
  for (const State state : states) {
    if (wanted_ == 0 || count_now(server, tube, state) == 0) {
      continue;
    }
    JobPager pager(server, {tube, client::scope_of(state), context_.given.filter});
    for (; pager.has_next(wanted_); pager.pop()) {
      if (seen.insert(id_of(pager.next()))) {
        take(server, pager.next(), visit);
      }
    }
    too_large_ += pager.too_large();
  }
}

void JobWalk::each_finished(const JobFilter& filter, const Visit& visit) {
  std::vector<JobPager> pagers;
  pagers.reserve(shares_.size());
  for (const Share& share : shares_) {
    pagers.emplace_back(*share.server,
                        JobSelection{context_.tube_or_every(), JobScope::finished, filter});
  }
  Progress progress("jobs listed");
  for (drop_ended(pagers); !pagers.empty(); drop_ended(pagers)) {
    JobPager& newest = *std::ranges::max_element(pagers, {}, time_of_next);
    if (!context_.attempt([&] { take(newest.server(), newest.next(), visit); })) {
      drop(newest.server());
    }
    newest.pop();
    progress.advance();
  }
}

void JobWalk::drop_ended(std::vector<JobPager>& pagers) {
  for (auto pager = pagers.begin(); pager != pagers.end();) {
    bool has_next = false;
    if (std::ranges::count(shares_, &pager->server(), &Share::server) > 0 &&
        !context_.attempt([&] { has_next = pager->has_next(wanted_); })) {
      drop(pager->server());
    }
    too_large_ += has_next ? 0 : pager->too_large();
    pager = has_next ? pager + 1 : pagers.erase(pager);
  }
}

void JobWalk::each_server(const std::function<void(Client&)>& action) {
  for (const Share& share : shares_) {
    context_.attempt([&] { action(*share.server); });
  }
}

void JobWalk::take(Client& server, const Stats& job, const Visit& visit) {
  --wanted_;
  visit(server, job);
}

void JobWalk::drop(const Client& server) {
  std::erase_if(shares_, [&](const Share& share) { return share.server == &server; });
}

}  // namespace haricot::command
