#include "server/engine/outbox.hpp"

namespace haricot::server {

using protocol::Status;
using protocol::StatusLine;

void Outbox::grow() {
  if (text_.capacity() - text_.size() < room_for_a_reply) {
    text_.reserve(text_.size() + 2 * room_for_a_reply);
  }
  if (inserts_.size() == inserts_.capacity()) {
    inserts_.reserve(2 * inserts_.size() + 1);
  }
}

void Outbox::add_job(Status status, const storage::Job& job) {
  const std::string_view body = job.body();
  text_.append(StatusLine(status, number(job.id()), body.size()).text());
  if (const storage::SharedBody* shared = job.shared_body()) {
    inserts_.push_back({text_.size(), *shared});
    bodies_unsent_ += body.size();
  } else {
    text_.append(body);
  }
  text_.append("\r\n");
}

void Outbox::add_found(storage::JobId id, std::string_view bytes) {
  add_block(StatusLine(Status::found, number(id), bytes.size()), bytes);
}

void Outbox::add_ok(std::string_view bytes) {
  add_block(StatusLine(Status::ok, bytes.size()), bytes);
}

void Outbox::add_replies(std::string replies) {
  if (text_.empty() && replies.size() > text_.capacity()) {
    text_ = std::move(replies);
  } else {
    text_ += replies;
  }
}

void Outbox::add_list(std::unique_ptr<NameList> list) {
  const std::size_t before = text_.size();
  try {
    list_ = list->write(text_) ? nullptr : std::move(list);
  } catch (const std::bad_alloc&) {
    text_.resize(before);
    throw;
  }
}

void Outbox::add_more() {
  if (list_->write(text_)) {
    list_.reset();
  }
}

void Outbox::add_block(const StatusLine& line, std::string_view bytes) {
  // All or nothing, should memory run out.
  text_.reserve(std::max(text_.capacity(), text_.size() + line.text().size() + bytes.size() + 2));
  text_.append(line.text()).append(bytes).append("\r\n");
}

std::size_t Outbox::peek(std::span<std::string_view> pieces) const {
  std::size_t count = 0;
  const auto add_piece = [&](std::string_view piece) {
    if (!piece.empty() && count < pieces.size()) {
      pieces[count++] = piece;
    }
  };
  const std::string_view text = text_;
  std::size_t text_offset = text_sent_;
  std::size_t body_offset = body_sent_;
  for (std::size_t i = inserts_sent_; i < inserts_.size() && count < pieces.size(); ++i) {
    const Insert& insert = inserts_[i];
    add_piece(text.substr(text_offset, insert.text_offset - text_offset));
    add_piece({insert.body.bytes.get() + body_offset, insert.body.size - body_offset});
    text_offset = insert.text_offset;
    body_offset = 0;
  }
  add_piece(text.substr(text_offset));
  return count;
}

void Outbox::consume(std::size_t bytes) {
  while (bytes > 0 && inserts_sent_ < inserts_.size()) {
    Insert& insert = inserts_[inserts_sent_];
    const std::size_t of_text = std::min(bytes, insert.text_offset - text_sent_);
    const std::size_t of_body = std::min(bytes - of_text, insert.body.size - body_sent_);
    text_sent_ += of_text;
    body_sent_ += of_body;
    bodies_unsent_ -= of_body;
    bytes -= of_text + of_body;
    if (body_sent_ == insert.body.size) {
      insert.body.bytes.reset();
      body_sent_ = 0;
      ++inserts_sent_;
    }
  }
  text_sent_ += bytes;
  if (size() == 0) {
    text_.clear();
    inserts_.clear();
    text_sent_ = inserts_sent_ = 0;
  }
}

std::string Outbox::copy_all() {
  while (has_more()) {
    add_more();
  }
  std::vector<std::string_view> pieces(2 * inserts_.size() + 1);
  pieces.resize(peek(pieces));
  std::string all;
  all.reserve(size());
  for (const std::string_view piece : pieces) {
    all += piece;
  }
  return all;
}

std::unique_ptr<Outbox> OutboxPool::take() {
  if (idle_.empty()) {
    return std::make_unique<Outbox>();
  }
  std::unique_ptr<Outbox> outbox = std::move(idle_.back());
  idle_.pop_back();
  return outbox;
}

void OutboxPool::give_back(std::unique_ptr<Outbox> outbox) {
  if (idle_.size() < max_idle && outbox->worth_keeping()) {
    idle_.push_back(std::move(outbox));
  }
}

}  // namespace haricot::server
