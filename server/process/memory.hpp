// Surviving a failed allocation.
#pragma once

namespace haricot::server {

/// The ballast is memory that is held unused, and let go when an allocation fails. Workers then
/// have room to drain the queue, while puts are refused until it can be had again.
bool regain_ballast();
void drop_ballast_when_out_of_memory();

}  // namespace haricot::server
