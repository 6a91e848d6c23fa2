// The part of `Session` that turns it into an image, and back.
#include "server/engine/session_image.hpp"

#include "server/engine/session.hpp"

namespace haricot::server {

SessionImage Session::image() {
  const storage::Client& client = caller_.client;
  SessionImage image{.id = client.id,
                     .used = client.used->name,
                     .is_producer = caller_.is_producer,
                     .is_worker = caller_.is_worker,
                     .place_in_line = static_cast<std::int64_t>(client.ticket),
                     .held_up_since = lateness_.held_up_since(),
                     .input = inbox_.with_body(reader_, caller_.body),
                     .reading = reader_.progress(),
                     .input_ended = caller_.input_ended,
                     .output_is_held = held() || dependence_ != Dependence::none,
                     .is_closing = closing_};
  image.last_command = client.last_command(engine_.queue().now());
  image.address = client.address ? *client.address : "";
  image.use_was_refused = caller_.use_was_refused;
  if (client.watches) {
    for (const storage::Tube* tube : client.watches->tubes()) {
      image.watched.push_back(tube->name);
    }
  }
  if (client.waiting() || client.awaited != nullptr) {
    image.wait_until = client.wait_until;
    image.awaited = client.awaited != nullptr ? client.awaited->id() : storage::JobId{};
  }
  if (const storage::Sweep* sweep = caller_.sweep.get()) {
    image.sweep = {sweep->plan(), sweep->mark(), sweep->count()};
  }
  if (outbox_) {
    image.output = outbox_->copy_all();
    count_buffers();
  }
  if (relaying_) {
    image.relayed = relaying_->remote().image();
    image.place_in_line = relaying_->remote().awaits_since().time_since_epoch().count();
  }
  return image;
}

Session::Session(Engine& engine, Stream& stream, SessionImage image)
    : engine_(engine),
      stream_(stream),
      caller_{.client = engine.queue().connect(*this, image.id), .input_ended = image.input_ended},
      dependence_(image.output_is_held ? Dependence::committed : Dependence::none),
      starved_(image.input.empty()),
      closing_(image.is_closing),
      reader_(image.reading) {
  engine_.context().connection_opened();
  resume_in_queue(image);
  if (!image.relayed.empty()) {
    relaying_ = std::make_unique<Relaying>(*this, *engine.remote(), image.relayed);
  }
  if (image.held_up_since) {
    lateness_.note_held_up(*image.held_up_since);
  }
  inbox_.add(image.input, image.input.size());
  if (!image.output.empty()) {
    take_replies(std::move(image.output));
  }
  engine_.schedule(*this);
}

void Session::resume_in_queue(const SessionImage& image) {
  storage::Queue& queue = engine_.queue();
  Context& context = engine_.context();
  queue.use(caller_.client, image.used);
  caller_.use_was_refused = image.use_was_refused;
  caller_.client.note_command(image.last_command.value_or(queue.now()));
  if (!image.address.empty()) {
    caller_.client.address = std::make_unique<const std::string>(image.address);
  }
  if (!image.watched.empty()) {
    queue.watch_only(caller_.client,
                     std::vector<std::string_view>(image.watched.begin(), image.watched.end()));
  }
  if (image.awaited != storage::JobId{}) {
    queue.resume_awaiting(caller_.client, image.awaited, image.wait_until.value());
  } else if (image.wait_until) {
    queue.resume_wait(caller_.client, *image.wait_until);
  }
  if (image.sweep) {
    storage::Mark mark = image.sweep->mark;
    mark.is_inherited = true;
    caller_.sweep = std::make_unique<storage::Sweep>(image.sweep->plan, mark, image.sweep->count);
  }
  if (image.is_producer) {
    context.note_producer(caller_);
  }
  if (image.is_worker) {
    context.note_worker(caller_);
  }
}

}  // namespace haricot::server
