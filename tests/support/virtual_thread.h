#pragma once

#include <boost/context/fiber.hpp>
#include <functional>

#include "roced/host.h"

namespace roced::test {

// A stack on which blocking work can pause, while its caller goes on. Only one runs at a time.
class VirtualThread {
 public:
  VirtualThread();
  VirtualThread(const VirtualThread&) = delete;
  VirtualThread& operator=(const VirtualThread&) = delete;
  ~VirtualThread();

  [[nodiscard]] bool busy() const { return static_cast<bool>(work_); }
  void assign(std::function<void()> work) { work_ = std::move(work); }
  // Runs the work until it ends or pauses.
  void resume();
  // From the work.
  void pause();
  // Unwinds the work from where it paused.
  void kill();

  RtnlTime rtnl_time;

 private:
  struct Killed {};
  void serve();

  std::function<void()> work_;
  bool killed_ = false;
  bool closing_ = false;
  std::vector<char> stack_;
  const void* callers_stack_ = nullptr;
  std::size_t callers_stack_size_ = 0;
  void* last_saved_ = nullptr;  // by the sanitizer, as the thread ended
  boost::context::fiber other_side_;
  boost::context::fiber caller_;
};

}  // namespace roced::test
