#pragma once

#include <list>
#include <optional>
#include <string>

#include "tests/support/rig.h"

namespace roced::test {

// The people and scripts around the agent. It remembers what they asked for, which is what the agent is held
// to.
class Operator {
 public:
  struct Wishes {
    std::string intervals;
    std::string disruptive = "when-idle";
    bool observing = false;
    bool moved = false;    // RoCE is on priority 4, not 3, so a change must move protection with it
    bool botched = false;  // the PFC and ECN priority was edited, and the ToS was not
  };
  struct Order {
    const sim::Nic* nic = nullptr;  // null for all
    bool allow_disruptive = false;
    bool after_job = false;
    std::string verb;
    std::vector<const sim::Nic*> bond;  // a rollback of one member is of these, even if the bond then breaks
  };
  static constexpr std::size_t kWhole = SIZE_MAX;

  Operator(Rig& rig, Wishes first) : wishes(std::move(first)), rig_(rig) {}

  // Each takes the file as it is with only so many of its lines written.
  void start(std::size_t lines = kWhole);
  void reload(std::size_t lines = kWhole);
  void kill();
  // Each leaves the agent stopped.
  void note_reboot();
  void wipe_state();
  void freeze(const sim::Nic* nic, Duration length);
  void thaw(const sim::Nic* nic);
  void order(const std::string& verb, const Order& order);

  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] Rule rule() const { return config_.ports.empty() ? Rule{} : config_.ports.front(); }
  [[nodiscard]] bool config_is_whole() const { return whole_; }
  [[nodiscard]] bool frozen(const sim::Nic& nic) const;
  [[nodiscard]] const std::list<Order>& orders() const { return orders_; }

  Wishes wishes;
  // When each last happened.
  Instant acted;
  Instant started;
  Instant rebooted;
  Instant thawed;
  Instant reconfigured;
  Instant lost_state;  // the agent could not have kept what it knew
  std::optional<Instant> rollout_began;
  bool rollout_is_first = false;

 private:
  struct Freeze {
    const sim::Nic* nic = nullptr;
    Instant until = kNever;
    bool binding = false;
    bool saved = false;
    int request = 0;
  };
  [[nodiscard]] Config read_file(std::size_t lines) const;
  void adopt(Config config, bool whole);
  void send(Json request, const sim::Nic* nic, const std::function<void(const Json&)>& on_answer);
  void confirm_freezes(int request, const Json& answer);

  Rig& rig_;
  Config config_;
  bool whole_ = false;
  bool has_own_state_ = false;
  bool was_botched_ = false;
  std::list<Freeze> freezes_;
  std::list<Order> orders_;
  int requests_ = 0;
};

}  // namespace roced::test
