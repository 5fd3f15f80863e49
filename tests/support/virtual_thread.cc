#include "tests/support/virtual_thread.h"

#include <sanitizer/common_interface_defs.h>

// AddressSanitizer must be told about each change of stack. Without it these are null.
#pragma weak __sanitizer_start_switch_fiber
#pragma weak __sanitizer_finish_switch_fiber

namespace roced::test {
namespace {

constexpr std::size_t kStackSize = std::size_t{512} * 1024;

void announce_switch(void** saved, const void* stack, std::size_t size) {
  if (__sanitizer_start_switch_fiber != nullptr) __sanitizer_start_switch_fiber(saved, stack, size);
}

void confirm_switch(void* saved, const void** old_stack = nullptr, std::size_t* old_size = nullptr) {
  if (__sanitizer_finish_switch_fiber != nullptr) __sanitizer_finish_switch_fiber(saved, old_stack, old_size);
}

// The stack is the VirtualThread's, which needs to know its bounds.
struct LentStack {
  boost::context::stack_context stack;
  [[nodiscard]] boost::context::stack_context allocate() const { return stack; }
  static void deallocate(boost::context::stack_context& /*stack*/) {}
};

}  // namespace

VirtualThread::VirtualThread()
    : stack_(kStackSize),
      other_side_(std::allocator_arg, LentStack{{kStackSize, stack_.data() + kStackSize}},
                  [this](boost::context::fiber&& caller) {
                    caller_ = std::move(caller);
                    confirm_switch(nullptr, &callers_stack_, &callers_stack_size_);
                    serve();
                    announce_switch(&last_saved_, callers_stack_, callers_stack_size_);
                    return std::move(caller_);
                  }) {}

VirtualThread::~VirtualThread() {
  kill();
  closing_ = true;
  resume();
  // The sanitizer keeps a thread's locals in megabytes of its own, and frees them at a switch that saves
  // nothing. The thread needs them to its end, so that switch is made here in its name.
  void* saved = nullptr;
  announce_switch(&saved, callers_stack_, callers_stack_size_);
  confirm_switch(last_saved_);
  announce_switch(nullptr, callers_stack_, callers_stack_size_);
  confirm_switch(saved);
}

void VirtualThread::serve() {
  while (!closing_) {
    try {
      work_();
    } catch (const Killed&) {
      killed_ = false;
    }
    work_ = nullptr;
    pause();
  }
}

void VirtualThread::resume() {
  void* saved = nullptr;
  announce_switch(&saved, stack_.data(), stack_.size());
  other_side_ = std::move(other_side_).resume();
  confirm_switch(saved);
}

void VirtualThread::pause() {
  void* saved = nullptr;
  announce_switch(&saved, callers_stack_, callers_stack_size_);
  caller_ = std::move(caller_).resume();
  confirm_switch(saved);
  if (killed_) throw Killed();
}

void VirtualThread::kill() {
  if (!busy()) return;
  killed_ = true;
  resume();
}

}  // namespace roced::test
