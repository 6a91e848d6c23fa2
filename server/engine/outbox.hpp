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
    if (text_.capacity() - text_size_ < room_for_a_reply ||
        inserts_.size() == inserts_.capacity()) {
      grow();
    }
  }

  template <class... Arguments>
  void add(protocol::Status status, Arguments... arguments) {
    end_text_at(write_status_line(text_for(protocol::room_for_status_line), status, arguments...));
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
  std::size_t size() const { return text_size_ - text_sent_ + bodies_unsent_; }

  /// Fills `pieces` with what is next to send, and returns how many it used.
  std::size_t peek(std::span<std::string_view> pieces) const;
  /// All that is next to send, or nothing if a large body is among it.
  std::string_view peek_if_one_piece() const {
    return {&text_[text_sent_], inserts_.empty() ? text_size_ - text_sent_ : 0};
  }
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
      protocol::room_for_status_line + storage::Job::shared_body_size + 2;

  void grow();
  /// Where to write up to so many more bytes of text. `end_text_at` then adds those that were.
  char* text_for(std::size_t size) {
    if (text_.size() - text_size_ < size) [[unlikely]] {
      text_.resize(text_size_ + size);
    }
    return &text_[text_size_];
  }
  void end_text_at(const char* end) { text_size_ = static_cast<std::size_t>(end - text_.data()); }
  /// All or nothing, should memory run out.
  void add_block(std::string_view bytes, protocol::Status status, auto... arguments);
  /// True if it was the last.
  bool add_slice(NameList& list);

  /// Only the first `text_size_` bytes count. Replies are written straight into the rest.
  std::string text_;
  std::size_t text_size_ = 0;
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
