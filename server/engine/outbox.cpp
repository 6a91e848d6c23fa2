#include "server/engine/outbox.hpp"

namespace haricot::server {

using protocol::Status;

void Outbox::grow() {
  if (text_.capacity() - text_size_ < room_for_a_reply) {
    text_.reserve(text_size_ + 2 * room_for_a_reply);
  }
  if (inserts_.size() == inserts_.capacity()) {
    inserts_.reserve(2 * inserts_.size() + 1);
  }
}

void Outbox::add_block(std::string_view bytes, Status status, auto... arguments) {
  char* out = text_for(protocol::room_for_status_line + bytes.size() + 2);
  out = write_status_line(out, status, arguments..., bytes.size());
  end_text_at(protocol::write_line_end(protocol::write_word(out, bytes)));
}

void Outbox::add_job(Status status, const storage::Job& job) {
  const storage::SharedBody* shared = job.shared_body();
  if (shared == nullptr) {
    return add_block(job.body(), status, number(job.id()));
  }
  add(status, number(job.id()), shared->size);
  inserts_.push_back({text_size_, *shared});
  bodies_unsent_ += shared->size;
  end_text_at(protocol::write_line_end(text_for(2)));
}

void Outbox::add_found(storage::JobId id, std::string_view bytes) {
  add_block(bytes, Status::found, number(id));
}

void Outbox::add_ok(std::string_view bytes) {
  add_block(bytes, Status::ok);
}

void Outbox::add_replies(std::string replies) {
  if (text_size_ == 0 && replies.size() > text_.capacity()) {
    text_ = std::move(replies);
    text_size_ = text_.size();
  } else {
    end_text_at(protocol::write_word(text_for(replies.size()), replies));
  }
}

void Outbox::add_list(std::unique_ptr<NameList> list) {
  list_ = add_slice(*list) ? nullptr : std::move(list);
}

void Outbox::add_more() {
  if (add_slice(*list_)) {
    list_.reset();
  }
}

bool Outbox::add_slice(NameList& list) {
  text_.resize(text_size_);
  const bool was_last = list.write(text_);
  text_size_ = text_.size();
  return was_last;
}

std::size_t Outbox::peek(std::span<std::string_view> pieces) const {
  std::size_t count = 0;
  const auto add_piece = [&](std::string_view piece) {
    if (!piece.empty() && count < pieces.size()) {
      pieces[count++] = piece;
    }
  };
  const std::string_view text(text_.data(), text_size_);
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
    inserts_.clear();
    text_size_ = text_sent_ = inserts_sent_ = 0;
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
