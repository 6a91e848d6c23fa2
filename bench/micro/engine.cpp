// A job's whole way through the server, without the kernel's share.
#include <list>

#include <benchmark/benchmark.h>

#include "server/engine/session.hpp"

namespace haricot::server {
namespace {

constexpr std::size_t connections = 8;
constexpr std::size_t depth = 64;

/// A client that reads its replies at once.
class Sink final : private Stream {
 public:
  explicit Sink(Engine& engine) : engine_(engine), session_(engine, *this) {}

  void send(std::string_view requests) {
    session_.receive(requests);
    engine_.settle();
  }

 private:
  void resume() override {
    for (std::string_view piece; session_.output({&piece, 1}) > 0;) {
      session_.sent(piece.size());
    }
  }

  std::string address() const override { return {}; }

  Engine& engine_;
  Session session_;
};

void put_reserve_delete(benchmark::State& state) {
  storage::Queue queue{storage::TimePoint()};
  MemoryDurability memory;
  Engine engine(queue, memory, {});
  std::list<Sink> clients;
  while (clients.size() < connections) {
    clients.emplace_back(engine);
  }
  std::string puts;
  std::string reserves;
  for (std::size_t i = 0; i < depth; ++i) {
    puts += "put 1024 0 60 100\r\n" + std::string(100, 'x') + "\r\n";
    reserves += "reserve\r\n";
  }
  std::string deletes;
  std::uint64_t deleted = 0;
  for ([[maybe_unused]] auto _ : state) {
    for (const std::string* requests : {&puts, &reserves}) {
      for (Sink& client : clients) {
        client.send(*requests);
      }
    }
    for (Sink& client : clients) {
      deletes.clear();
      for (std::size_t i = 0; i < depth; ++i) {
        deletes.append("delete ").append(std::to_string(++deleted)).append("\r\n");
      }
      client.send(deletes);
    }
  }
  if (queue.census().jobs > 0 || queue.totals().puts != deleted) {
    state.SkipWithError("not every job was put and deleted");
  }
  state.SetItemsProcessed(static_cast<std::int64_t>(deleted));
}
BENCHMARK(put_reserve_delete)->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace haricot::server
