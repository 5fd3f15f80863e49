#pragma once

#include <cstdint>
#include <string>

#include "roced/time.h"

namespace roced {

// A line of the journal. Empty fields are left out of it.
struct Event {
  std::string kind;
  std::string netdev;
  std::string port_id;
  std::string message;
  std::string condition;
  std::string setting;
  std::string before;
  std::string after;
  std::string result;
  std::string purpose;  // of a write: repair, apply, undo or rollback
  WallTime time;
};

}  // namespace roced
