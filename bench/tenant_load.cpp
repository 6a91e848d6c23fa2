#include "bench/tenant_load.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include "bench/load.hpp"

namespace haricot::bench {
namespace {

// The tenant is the last field, so that `lane-by` must read all of the body.
constexpr std::string_view before_tenant =
    R"({"job":"SendInvoice","attempts":0,"data":{"invoice":4292,"to":"ann@example.org"},)"
    R"("tenant_id":)";

std::string tenant_body(std::size_t tenant) {
  constexpr std::size_t digits = usual_body_size - before_tenant.size() - 1;
  return fmt::format("{}{:<{}}}}", before_tenant, tenant, digits);
}

std::size_t tenant_of(std::uint64_t id, std::string_view body) {
  const std::string_view digits = body.substr(std::min(before_tenant.size(), body.size()));
  std::size_t tenant = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), tenant);
  if (body != tenant_body(tenant)) {
    throw std::runtime_error(fmt::format("job {} came with a damaged body", id));
  }
  return tenant;
}

// How many bodies a `Verifier` can tell apart.
constexpr std::size_t body_numbers = 127;

}  // namespace

TenantLoad::TenantLoad(const Service& server, Tenants tenants)
    : server_(server), tenants_(std::move(tenants)) {
  std::generate_n(std::back_inserter(connections_), connections, [&] { return server.connect(); });
}

void TenantLoad::watch(std::size_t count) {
  const auto request = [&](std::size_t tenant) {
    return fmt::format("watch {}\r\n", tenants_.tube(tenant));
  };
  for (Connection& connection : connections_) {
    connection.repeat(count, request, {"WATCHING"});
  }
}

void TenantLoad::fill(std::size_t jobs) {
  for (std::size_t count = 0; count < jobs; count += slots_.size()) {
    put_batch();
  }
}

Sample TenantLoad::measure(Seconds time) {
  run_for(time / 5);
  return run_for(time);
}

Sample TenantLoad::run_for(Seconds time) {
  const Seconds cpu = server_.cpu_time();
  const auto deadline = Clock::now() + time;
  std::size_t jobs = 0;
  do {
    put_batch();
    reserve_batch();
    delete_batch();
    jobs += slots_.size();
  } while (Clock::now() < deadline);
  verifier_.audit();
  return {.cpu_per_job = (server_.cpu_time() - cpu).count() / static_cast<double>(jobs)};
}

// A fixed order would flatter the server, which would walk its memory as it was allocated.
std::size_t TenantLoad::next_tenant() {
  const std::size_t index = puts_++ % tenants_.numbers.size();
  if (index == 0) {
    std::ranges::shuffle(tenants_.numbers, random_);
  }
  return tenants_.numbers[index];
}

void TenantLoad::put_batch() {
  const auto request = [&](Slot& slot) {
    slot.tenant = next_tenant();
    const std::string put =
        fmt::format("put 1024 0 600 {}\r\n{}\r\n", usual_body_size, tenant_body(slot.tenant));
    return tenants_.tube ? fmt::format("use {}\r\n{}", tenants_.tube(slot.tenant), put) : put;
  };
  exchange(request, [&](Slot& slot, Connection& connection) {
    if (tenants_.tube) {
      connection.await().expect("USING " + tenants_.tube(slot.tenant));
    }
    verifier_.inserted(connection.await().number_after("INSERTED "), slot.tenant % body_numbers);
  });
}

void TenantLoad::reserve_batch() {
  const bool watches = tenants_.is_watched_briefly;
  const auto request = [&](Slot& slot) {
    return watches
               ? fmt::format("watch {0}\r\nreserve\r\nignore {0}\r\n", tenants_.tube(slot.tenant))
               : "reserve\r\n";
  };
  exchange(request, [&](Slot& slot, Connection& connection) {
    if (watches) {
      connection.await().expect("WATCHING 2");
    }
    const Reply job = connection.await();
    slot.reserved_id = job.number_after("RESERVED ");
    verifier_.delivered(slot.reserved_id, tenant_of(slot.reserved_id, job.body) % body_numbers);
    if (watches) {
      connection.await().expect("WATCHING 1");
    }
  });
}

void TenantLoad::delete_batch() {
  exchange([](Slot& slot) { return fmt::format("delete {}\r\n", slot.reserved_id); },
           [](Slot& /*slot*/, Connection& connection) { connection.await().expect("DELETED"); });
}

// All batches are made before any is sent, so that the server wakes once for all of them.
void TenantLoad::exchange(const std::function<std::string(Slot&)>& request,
                          const std::function<void(Slot&, Connection&)>& check) {
  std::vector<std::string> batches(connections);
  for (std::size_t index = 0; index < slots_.size(); ++index) {
    batches[index / depth] += request(slots_[index]);
  }
  for (std::size_t index = 0; index < connections; ++index) {
    connections_[index].send(batches[index]);
  }
  for (std::size_t index = 0; index < slots_.size(); ++index) {
    check(slots_[index], connections_[index / depth]);
  }
}

}  // namespace haricot::bench
