#include "tests/simulator/sequence/request_maker.hpp"

#include <fmt/format.h>

namespace haricot::test {

using protocol::Verb;

std::string SequenceRequest::text() const {
  return fmt::format("{}{}{}{}{}", protocol::row_of(verb).name, name.empty() ? "" : " " + name,
                     body ? fmt::format(" {}", body->size()) : "", options,
                     body ? "\r\n" + *body : "");
}

SequenceRequest RequestMaker::put() {
  const std::string& tube = any_tube();
  SequenceRequest put{.verb = Verb::put_with, .options = " tube=" + tube + job_options()};
  put.body = dice_.one_in(5) ? "the same" : unique_body(scope_.largest_body);
  const auto lacks = [&](const char* word) { return put.options.find(word) == std::string::npos; };
  if (lacks("ttl=") && dice_.one_in(12)) {
    put.options += dice_.pick({" expires-in=0", " expires-in=0.5"});
  }
  if (lacks("delay=") && dice_.one_in(12)) {
    put.options += " state=buried";
  }
  if (!lacks("=replace")) {
    put.intent = intents_.declare(Intent::replace, tube);
  }
  return put;
}

std::vector<SequenceRequest> RequestMaker::crowd() {
  constexpr std::size_t waiting_jobs = 45;
  const std::string group = any_group();
  const auto put_with = [&](const std::string& options) {
    return SequenceRequest{Verb::put_with, "", " key-by=none tube=" + any_tube() + options, "c"};
  };
  std::vector crowd = {put_with(" group=" + group + dice_.pick({"", " ttl=0.25"}))};
  const std::string options = " wait-for=" + group + dice_.pick({"", " ttl=0.6"});
  while (crowd.size() <= waiting_jobs) {
    crowd.push_back(put_with(options));
  }
  return crowd;
}

SequenceRequest RequestMaker::configure() {
  const bool is_pattern = !scope_.patterns.empty() && dice_.one_in(6);
  std::string name = is_pattern ? scope_.patterns[dice_.below(scope_.patterns.size())] : any_tube();
  const char* const settings = dice_.pick(
      {" ttl=0.7", " ttl=2 on-expiry=bury", " on-expiry=bury keep-failed=0.5", " keep-failed=2",
       " ttl=default on-expiry=default keep-failed=default", " ttl=0 on-expiry=delete",
       " key-ttl=0.4", " key-ttl=3000", " key-by=/0 key-ttl=2", " key-by=body key-ttl=3000",
       " key-by=/0 on-duplicate=replace", " key-by=default on-duplicate=default",
       " key-by=default key-ttl=default on-duplicate=default"});
  return {Verb::configure_tube, std::move(name), settings};
}

SequenceRequest RequestMaker::add_schedule() {
  constexpr std::size_t largest_scheduled_body = 5000;
  SequenceRequest add{Verb::add_schedule, any_schedule(), " tube=" + any_tube()};
  add.options +=
      dice_.pick({" every=0.1", " every=0.35", " every=0.35", " every=1", " every=1", " every=7",
                  " cron=*%20*%20*%20*%20*", " cron=*/2%20*%20*%20*%20* tz=Europe/Paris"});
  add.options += dice_.pick({"", "", " missed=skip"});
  add.options += dice_.pick({"", "", "", " overlap=false"});
  add.options += dice_.one_in(8) ? " paused=true" : "";
  add.options += dice_.one_in(2) ? job_options() : "";
  add.body = unique_body(std::min(scope_.largest_body, largest_scheduled_body));
  return add;
}

SequenceRequest RequestMaker::any() {
  const std::uint64_t roll = dice_.below(20);
  if (roll < 10) {
    return put();
  }
  if (roll < 15) {
    return roll < 13 ? configure() : add_schedule();
  }
  if (roll < 19) {
    return roll < 17 ? about_schedule() : about_key();
  }
  return look();
}

SequenceRequest RequestMaker::about_schedule() {
  SequenceRequest request{dice_.pick({Verb::remove_schedule, Verb::pause_schedule,
                                      Verb::resume_schedule, Verb::run_schedule}),
                          any_schedule()};
  if (request.verb != Verb::remove_schedule) {
    request.intent = intents_.declare(
        request.verb == Verb::run_schedule ? Intent::run : Intent::pause_or_resume, request.name);
  }
  return request;
}

SequenceRequest RequestMaker::about_key() {
  SequenceRequest request{Verb::free_key, any_tube(), " key=" + any_key()};
  if (dice_.one_in(2)) {
    request.verb = Verb::keep_key;
    request.options += dice_.pick({" ttl=0.3", " ttl=3000"});
  } else {
    request.intent = intents_.declare(Intent::free_key, request.name);
  }
  return request;
}

SequenceRequest RequestMaker::look() {
  return dice_.pick<SequenceRequest>({{Verb::show_group, any_group()},
                                      {Verb::list_groups},
                                      {Verb::show_schedule, any_schedule()},
                                      {Verb::list_schedules},
                                      {Verb::list_keys, any_tube()}});
}

std::string RequestMaker::any_name(char letter, std::uint64_t count) {
  const std::uint64_t number = dice_.below(count);
  return number + 1 < count ? fmt::format("{}{}", letter, number) : std::string(200, letter);
}

std::string RequestMaker::job_options() {
  std::string options = dice_.pick({" ttr=1.5", " ttr=1.5 pri=1", " max-attempts=1"});
  options +=
      dice_.one_in(3) ? dice_.pick({" ttl=0.03", " ttl=0.25", " ttl=1", " ttl=600", " ttl=0"}) : "";
  options += dice_.one_in(6) ? dice_.pick({" delay=0.25", " delay=2"}) : "";
  options += dice_.one_in(2) ? " group=" + any_group() : "";
  options += dice_.one_in(3) ? " wait-for=" + any_group() : "";
  options += dice_.one_in(3) ? " key=" + any_key() : "";
  options += dice_.one_in(5) ? dice_.pick({" on-duplicate=replace", " on-duplicate=ignore"}) : "";
  return options;
}

// Under `key-by=/0` it has one of the usual keys.
std::string RequestMaker::unique_body(std::size_t largest) {
  std::string body = fmt::format(R"(["k{}",{}])", dice_.below(3), ++serial_);
  body.resize(std::max<std::size_t>(body.size(), dice_.below(dice_.one_in(8) ? largest : 100)),
              ' ');
  return body;
}

}  // namespace haricot::test
