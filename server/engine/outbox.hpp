// Replies on their way to one client.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "protocol/reply.hpp"
#include "server/engine/name_list.hpp"

namespace haricot::server {

class Outbox {
 public:
  /// After this, a status line or a job can be added without allocating. A command that has had
  /// its effect can then always be answered.
  void make_room() {
    if (text_.capacity() - text_.size() < room_for_a_reply ||
        inserts_.size() == inserts_.capacity()) {
      grow();
    }
  }

  template <class... Arguments>
  void add(protocol::Status status, Arguments... arguments) {
    text_.append(protocol::StatusLine(status, arguments...).text());
  }

  void add_job(protocol::Status status, const storage::Job& job);
  void add_found(storage::JobId id, std::string_view bytes);
  void add_ok(std::string_view bytes);
  /// Whole ones, as a cluster's leader has written them.
  void add_replies(std::string replies);
  /// Adds its first slice. Nothing else may be added while it `has_more`.
  void add_list(std::unique_ptr<NameList> list);

  bool has_more() const { return list_ != nullptr; }
  /// Adds the list's next slice. If that throws, the reply can never be finished.
  void add_more();

  bool empty() const { return size() == 0 && !has_more(); }
  /// Of what has been added, and not yet sent.
  std::size_t size() const { return text_.size() - text_sent_ + bodies_unsent_; }

  /// Fills `pieces` with what is next to send, and returns how many it used.
  std::size_t peek(std::span<std::string_view> pieces) const;
  void consume(std::size_t bytes);
  /// Adds all the rest of a list, and gives a copy of all that is unsent.
  std::string copy_all();

  bool worth_keeping() const { return text_.capacity() <= 128 * 1024; }

 private:
  /// A large body is sent from where the job keeps it.
  struct Insert {
    std::size_t text_offset;
    storage::SharedBody body;
  };

  static constexpr std::size_t room_for_a_reply =
      storage::Job::shared_body_size + sizeof(protocol::StatusLine);

  void grow();
  void add_block(const protocol::StatusLine& line, std::string_view bytes);

  std::string text_;
  std::unique_ptr<NameList> list_;
  std::vector<Insert> inserts_;
  std::size_t text_sent_ = 0;
  std::size_t inserts_sent_ = 0;
  /// Of the insert that is being sent.
  std::size_t body_sent_ = 0;
  std::size_t bodies_unsent_ = 0;
};

/// Lends outboxes, so that an idle connection holds none and a busy one allocates none.
class OutboxPool {
 public:
  OutboxPool() { idle_.reserve(max_idle); }

  std::unique_ptr<Outbox> take();
  /// It must be empty.
  void give_back(std::unique_ptr<Outbox> outbox);

 private:
  static constexpr std::size_t max_idle = 64;

  std::vector<std::unique_ptr<Outbox>> idle_;
};

}  // namespace haricot::server
