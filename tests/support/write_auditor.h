#pragma once

#include <deque>
#include <map>
#include <string>

#include "tests/support/chaos.h"
#include "tests/support/rig.h"

namespace roced::test {

// Judges each write that reaches the simulated host by the host's own truth, not by the agent's view of it.
class WriteAuditor {
 public:
  WriteAuditor(Rig& rig, ChaosReport& report);

  // The test must tell it about each change of load, and each reload.
  void set_load(sim::Nic& nic, const sim::Load& load);
  void driver_reloaded(const sim::Nic& nic) { ports_.erase(nic.netdev); }
  void forget_budgets();
  void violation(const std::string& text);

  std::string writes_forbidden;  // the reason, while there is one

 private:
  struct History {
    Instant busy_until;
    Json intent;
    std::map<std::string, std::deque<Instant>> repairs;
    std::map<std::string, Instant> last_write;
  };

  void audit(const sim::WriteRecord& write);
  [[nodiscard]] Json open_intent(const sim::Nic& nic) const;
  void audit_protection(const sim::WriteRecord& write, const Json& intent);
  void audit_budget(History& history, const Json& intent);

  Rig& rig_;
  ChaosReport& report_;
  std::map<std::string, History> ports_;
  std::string budgets_cleared_;
};

}  // namespace roced::test
