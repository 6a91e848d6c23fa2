// All of a simulated server that dies with its process.
#pragma once

#include "server/binlog/durability.hpp"
#include "tests/simulator/actor.hpp"
#include "tests/simulator/reads.hpp"

namespace haricot::test {

struct Process {
  explicit Process(storage::TimePoint now, std::uint32_t seed) : queue(now, seed) {}

  void start_engine(std::unique_ptr<server::Durability> storage) {
    durability = std::move(storage);
    engine = std::make_unique<server::Engine>(queue, *durability, server::Limits());
  }

  void start_engine(std::unique_ptr<binlog::Log> opened) {
    log = opened.get();
    auto storage = std::make_unique<server::BinlogDurability>(std::move(opened));
    binlog = storage.get();
    start_engine(std::unique_ptr<server::Durability>(std::move(storage)));
  }

  /// How soon all that has been acknowledged is synced, if there is a limit. What a predecessor
  /// has left unsynced has that one's promise.
  std::optional<storage::Millis> promised_interval() const {
    const std::optional<storage::Millis> own = log->settings().sync_interval;
    if (log->synced() >= inherited_batches) {
      return own;
    }
    return own && inherited_interval ? std::max(own, inherited_interval) : std::nullopt;
  }

  storage::Queue queue;
  std::unique_ptr<server::Durability> durability;
  /// Both are null in a life in format 1.
  server::BinlogDurability* binlog = nullptr;
  const binlog::Log* log = nullptr;
  std::unique_ptr<server::Engine> engine;
  std::array<std::unique_ptr<Actor>, 4> actors;
  server::BlockingTask* task = nullptr;
  bool task_has_run = false;
  Reads reads;

  storage::Sequence inherited_batches = 0;
  std::optional<storage::Millis> inherited_interval;
};

}  // namespace haricot::test
