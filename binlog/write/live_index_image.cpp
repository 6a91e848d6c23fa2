// The part of `LiveIndex` that is for a handover.
#include "binlog/write/live_index.hpp"

namespace haricot::binlog {

Placement LiveIndex::placement_of(storage::JobId job, storage::Location location,
                                  storage::BodyAddress address) const {
  const StoredBodies::Body* body = bodies_.of_job(job);
  return {segment_of(location), body != nullptr ? body->number : BodyNumber{}, address,
          has_head_checksum(location)};
}

IndexImage LiveIndex::image() const {
  IndexImage image{.first_segment = first_, .unused_body = bodies_.unused_number()};
  for (const Segment& segment : segments_) {
    image.written.push_back(segment.written);
  }
  for (const Named& tube : named_) {
    image.tubes.push_back({tube.name, tube.segment, tube.size});
  }
  // A body that has no job yet is written afresh by the next process.
  for (const StoredBodies::Part& part : bodies_.parts()) {
    if (part.body->job != storage::JobId{}) {
      image.parts.push_back({part.body->number, part.offset, part.size, part.record.segment,
                             part.record_size, part.record.offset, part.head,
                             part.has_head_checksum});
    }
  }
  return image;
}

void LiveIndex::inherit(const IndexImage& image) {
  while (first_ < image.first_segment) {
    storage::invariant(oldest_is_empty(), "a job was handed over in a segment that is gone");
    drop_oldest();
  }
  for (const IndexImage::Tube& tube : image.tubes) {
    add_record(tube.segment, tube.size, tube.size);
    named_.push_back({tube.name, tube.segment, tube.size});
    by_name_.emplace(named_.back().name, std::prev(named_.end()));
  }
  for (const IndexImage::Part& part : image.parts) {
    StoredBodies::Body* body = bodies_.find(part.body);
    storage::invariant(body != nullptr, "a part was handed over without its body");
    const Piece piece{{part.segment, part.record_offset}, part.head, part.size, part.offset};
    add_part({piece, body, part.record_size, part.has_head_checksum});
  }
  bodies_.skip_numbers_below(image.unused_body);

  segments_.resize(image.written.size());
  growth_ = 0;
  for (std::size_t i = 0; i < segments_.size(); ++i) {
    segments_[i].written = image.written[i];
    growth_ += segments_[i].growth();
  }
}

}  // namespace haricot::binlog
