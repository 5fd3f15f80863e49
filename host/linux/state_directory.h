#pragma once

#include <atomic>
#include <string>
#include <utility>

#include "host/linux/descriptor.h"
#include "roced/storage.h"

namespace roced {

class StateDirectory : public Storage {
 public:
  explicit StateDirectory(std::string path) : path_(std::move(path)) {}

  Status claim() override;
  Result<std::string> read(const std::string& name) override;
  std::vector<std::string> list(const std::string& directory) override;
  Result<std::uint64_t> append(const std::string& name, const std::string& text) override;
  Status replace(const std::string& name, const std::string& text) override;
  Status rename(const std::string& from, const std::string& to) override;
  Status remove(const std::string& name) override;

  // For a process about to exit: a thread stuck in a driver would keep its descriptors, and so the lock.
  // Safe to call from any thread.
  void release();

 private:
  [[nodiscard]] std::string locate(const std::string& name) const { return path_ + "/" + name; }

  std::string path_;
  Descriptor lock_;
  std::atomic<int> held_lock_ = -1;
};

}  // namespace roced
