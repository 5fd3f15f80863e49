#include "cli/rocectl/verb.h"

namespace roced {
namespace {

class WaitVerb : public Verb {
 public:
  void declare(Arguments arguments) override {
    arguments.duration("--timeout", timeout_, 24h, "How long to wait");
  }

  int run(Session& session) override {
    const Instant deadline = std::chrono::steady_clock::now() + timeout_;
    // `plan` reads the settings afresh, so that silent drift does not pass as in sync.
    Json waiting_for = session.ask({{"verb", "plan"}}).at("waiting_for");
    while (!waiting_for.empty() && std::chrono::steady_clock::now() < deadline) {
      session.pause(200ms);
      waiting_for = session.ask({{"verb", "status"}}).at("waiting_for");
    }
    if (session.options().json) {
      print_json({{"in_sync", waiting_for.empty()}, {"waiting_for", waiting_for}});
    } else {
      fmt::print("{}\n", waiting_for.empty() ? "Every port is in sync."
                                             : "After " + format_duration(timeout_) + ", still waiting for:");
      for (const Json& reason : waiting_for) fmt::print("{}", wrapped("  ", text_of(reason)));
    }
    return waiting_for.empty() ? kFine : kFound;
  }

 private:
  Duration timeout_ = 1min;
};

}  // namespace

std::unique_ptr<Verb> make_wait_verb() { return std::make_unique<WaitVerb>(); }

}  // namespace roced
