#pragma once

#include <functional>
#include <string>

namespace roced {

// Whoever sent a control request, and how to answer. Requests and answers are JSON objects; an answer with
// "error" is a refusal.
struct Caller {
  bool privileged = false;
  std::function<void(std::string answer)> reply;
  std::function<bool()> gone;  // optional: an order lapses once its caller has left
};

}  // namespace roced
