#pragma once

#include "agent/loop/inventory.h"
#include "agent/loop/node.h"
#include "agent/loop/repairer.h"
#include "agent/loop/watcher.h"

namespace roced {

// Decides what is read when, inside the read budget, and hands each result on.
class Poller {
 public:
  Poller(Node& node, Inventory& inventory, Watcher& watcher, Repairer& repairer)
      : node_(node), inventory_(inventory), watcher_(watcher), repairer_(repairer) {}

  // Starts the reads that are due. Returns when to be called again.
  Instant tick();

 private:
  struct Candidate {
    PortHandle port;  // null for discovery
    Source source{};
    ReadBudget::Use use = ReadBudget::Use::periodic;
    Instant time = kNever;  // when it is wanted
  };

  [[nodiscard]] Candidate candidate(const PortHandle& port, Source source, Instant now) const;
  [[nodiscard]] Duration interval_of(const PortState& port, Source source) const;
  void begin(SourceState& source, Duration interval, ReadBudget::Use use);
  void finish(SourceState& source, const std::string& kind, const std::string& owner, const Status& status,
              Duration time);
  void charge(Duration time);
  void start_discovery(ReadBudget::Use use);
  void start(const PortHandle& port, Source source, ReadBudget::Use use);
  void read_rdma(const PortHandle& port);
  void read_link(const PortHandle& port);
  void read_settings(const PortHandle& port, bool periodic);
  template <typename Work, typename UseResult>
  void read(const PortHandle& port, Source source, Work work, UseResult use);

  Node& node_;
  Inventory& inventory_;
  Watcher& watcher_;
  Repairer& repairer_;
};

}  // namespace roced
