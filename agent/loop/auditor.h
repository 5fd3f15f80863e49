#pragma once

#include "agent/loop/node.h"

namespace roced {

// Runs the doctor's cheap checks every few minutes, for metrics.
class Auditor {
 public:
  explicit Auditor(Node& node) : node_(node) {}

  void tick();
  void run_soon() { due_ = {}; }

 private:
  Node& node_;
  Instant due_;
  bool running_ = false;
};

}  // namespace roced
