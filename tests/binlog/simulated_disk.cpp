#include "tests/binlog/simulated_disk.hpp"

#include <algorithm>

namespace haricot::test {
namespace {

[[noreturn]] void fail(int code) {
  throw std::system_error(code, std::generic_category());
}

std::string folder_of(const std::string& name) {
  const std::size_t slash = name.find('/');
  return slash == std::string::npos ? "." : name.substr(0, slash);
}

void overwrite(std::string& file, std::uint64_t offset, std::string_view bytes) {
  file.resize(std::max<std::size_t>(file.size(), offset + bytes.size()));
  file.replace(offset, bytes.size(), bytes);
}

}  // namespace

template <class Partly>
void SimulatedDisk::step(Partly partly) {
  if (!plan_ || plan_->calls_left-- > 0) {
    return;
  }
  const Fault fault = plan_->fault;
  plan_.reset();
  partly(fault);
  if (fault == Fault::kill) {
    throw Killed();
  }
  fail(EIO);
}

void SimulatedDisk::step() {
  step([](Fault) {});
}

class SimulatedDisk::OpenFile final : public binlog::File {
 public:
  OpenFile(SimulatedDisk& disk, std::shared_ptr<Inode> inode)
      : disk_(disk), inode_(std::move(inode)) {}

  std::uint64_t size() override { return inode_->cached.size(); }

  std::size_t read(std::uint64_t offset, std::span<char> buffer) override {
    if (auto& [code, count] = disk_.failing_reads_; count > 0) {
      --count;
      fail(code);
    }
    const std::set<std::uint64_t>& bad = inode_->unreadable;
    if (bad.lower_bound(offset) != bad.lower_bound(offset + buffer.size())) {
      fail(EIO);
    }
    return offset < size() ? inode_->cached.copy(buffer.data(), buffer.size(), offset) : 0;
  }

  void write(std::uint64_t offset, std::string_view bytes) override {
    disk_.grow(*inode_, offset + bytes.size());
    disk_.step(
        [&](Fault) { cache(offset, bytes.substr(0, disk_.random_() % (bytes.size() + 1))); });
    cache(offset, bytes);
  }

  void allocate(std::uint64_t size) override {
    disk_.step(
        [&](Fault) { disk_.grow(*inode_, std::min(disk_.random_() % size, disk_.available())); });
    disk_.grow(*inode_, size);
  }

  void sync() override {
    // As in Linux, a failed sync forgets the writes: they can be read, but will never be stored.
    disk_.step([&](Fault fault) {
      if (fault == Fault::io_error) {
        disk_.store_some(*inode_);
      }
    });
    inode_->durable.resize(inode_->cached.size());
    for (const Write& write : inode_->unsynced) {
      overwrite(inode_->durable, write.offset, write.bytes);
    }
    inode_->unsynced.clear();
  }

 private:
  void cache(std::uint64_t offset, std::string_view bytes) {
    std::set<std::uint64_t>& bad = inode_->unreadable;
    bad.erase(bad.lower_bound(offset), bad.lower_bound(offset + bytes.size()));
    overwrite(inode_->cached, offset, bytes);
    inode_->unsynced.push_back({offset, std::string(bytes)});
  }

  SimulatedDisk& disk_;
  std::shared_ptr<Inode> inode_;
};

void SimulatedDisk::grow(Inode& inode, std::uint64_t size) {
  if (size > inode.cached.size()) {
    if (size - inode.cached.size() > available()) {
      fail(ENOSPC);
    }
    inode.cached.resize(size);
  }
}

// Each write is stored whole, not at all, or in random pieces far smaller than a real sector.
void SimulatedDisk::store_some(Inode& inode) {
  if (coin()) {
    inode.durable.resize(inode.cached.size());
  }
  for (const Write& write : inode.unsynced) {
    const std::string_view bytes = write.bytes;
    const std::size_t piece = coin() ? bytes.size() : 1 + random_() % (coin() ? 32 : 1024);
    for (std::size_t at = 0; at < bytes.size(); at += piece) {
      if (random_() % 4 != 0) {
        overwrite(inode.durable, write.offset + at, bytes.substr(at, piece));
      }
    }
  }
  inode.unsynced.clear();
}

void SimulatedDisk::cut_power() {
  for (const NameChange& change : unsynced_names_) {
    if (coin()) {
      apply(change, durable_names_);
    }
  }
  unsynced_names_.clear();
  std::erase_if(durable_names_, [&](const auto& entry) {
    return folder_of(entry.first) != "." && !durable_names_.contains(folder_of(entry.first));
  });
  names_ = durable_names_;
  for (const auto& entry : names_) {
    Inode& inode = *entry.second;
    if (coin()) {
      store_some(inode);
    }
    inode.unsynced.clear();
    inode.cached = inode.durable;
  }
}

std::uint64_t SimulatedDisk::used() const {
  std::uint64_t bytes = 0;
  for (const auto& entry : names_) {
    bytes += entry.second->cached.size();
  }
  return bytes;
}

std::map<std::string, std::string> SimulatedDisk::contents() const {
  std::map<std::string, std::string> files;
  for (const auto& entry : names_) {
    files[entry.first] = entry.second->cached;
  }
  return files;
}

void SimulatedDisk::plant(const std::string& name, const std::string& bytes) {
  names_[name] = durable_names_[name] = std::make_shared<Inode>(Inode{bytes, bytes});
}

void SimulatedDisk::flip(const std::string& name, std::uint64_t offset) {
  Inode& inode = *names_.at(name);
  inode.durable.at(offset) = inode.cached.at(offset) = static_cast<char>(~inode.cached.at(offset));
}

void SimulatedDisk::make_unreadable(const std::string& name, std::uint64_t offset) {
  names_.at(name)->unreadable.insert(offset);
}

std::vector<std::string> SimulatedDisk::list(const std::string& folder) {
  std::vector<std::string> names;
  for (const auto& entry : names_) {
    if (folder_of(entry.first) == folder) {
      names.push_back(entry.first.substr(entry.first.find('/') + 1));
    }
  }
  return names;
}

std::unique_ptr<binlog::File> SimulatedDisk::open(const std::string& name, Mode mode) {
  if (mode == Mode::create) {
    step();
    change_name({"", name, std::make_shared<Inode>()});
  }
  if (!names_.contains(name)) {
    fail(ENOENT);
  }
  return std::make_unique<OpenFile>(*this, names_[name]);
}

void SimulatedDisk::remove(const std::string& name) {
  step();
  if (names_.contains(name)) {
    change_name({name, "", names_[name]});
  }
}

void SimulatedDisk::rename(const std::string& from, const std::string& to) {
  step();
  change_name({from, to, names_.at(from)});
}

void SimulatedDisk::make_folder(const std::string& name) {
  if (!names_.contains(name)) {
    open(name, Mode::create);
  }
}

void SimulatedDisk::sync_folder(const std::string& name) {
  step();
  std::erase_if(unsynced_names_, [&](const NameChange& change) {
    const bool here = folder_of(change.to.empty() ? change.from : change.to) == name;
    if (here) {
      apply(change, durable_names_);
    }
    return here;
  });
}

void SimulatedDisk::change_name(NameChange change) {
  apply(change, names_);
  unsynced_names_.push_back(std::move(change));
}

void SimulatedDisk::apply(const NameChange& change, Names& names) {
  // An earlier change that this one builds on cannot be lost by itself.
  std::erase_if(names, [&](const auto& entry) {
    return entry.second == change.inode || entry.first == change.from;
  });
  if (!change.to.empty()) {
    names[change.to] = change.inode;
  }
}

}  // namespace haricot::test
