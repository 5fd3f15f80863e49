#include "cli/rocectl/verb.h"

namespace roced {
namespace {

void print_port_plan(const Json& port) {
  fmt::print("{} ({}): {}\n", toned(text_of(port.at("name")), Tone::strong), text_of(port.at("profile")),
             port.at("present") == true ? text_of(port.at("config")) : "missing");
  for (const Json& change : port.at("changes")) {
    fmt::print("  ~ {}{}\n", text_of(change.at("setting")),
               change.at("disruptive") == true ? toned(" [disruptive]", Tone::bad) : "");
    fmt::print("{}{}", wrapped("      - ", text_of(change.at("before"))),
               wrapped("      + ", text_of(change.at("after"))));
    if (!text_of(change.at("held")).empty())
      fmt::print("{}", wrapped("      held: ", text_of(change.at("held_because"))));
  }
  for (const Json& setting : port.at("settings")) {
    if (setting.at("state") != "unsupported" && setting.at("state") != "unreadable") continue;
    fmt::print("{}", wrapped("  ? ", text_of(setting.at("setting")) + " is " + text_of(setting.at("state")) +
                                         ": " + text_of(setting.at("reason"))));
  }
}

class PlanVerb : public Verb {
 public:
  void declare(Arguments arguments) override { arguments.text("port", "PORT", port_, kPortHelp); }

  // With a file that the daemon is not running, this previews that file.
  int run(Session& session) override {
    const Json request = {{"verb", "plan"}, {"port", port_}};
    const Json plan =
        session.config_differs_from_daemon() ? session.ask_locally(request) : session.ask(request);
    if (plan.at("config_valid") == false)
      throw CannotRun("the daemon's configuration is not valid, so it has no profile");
    int status = plan.at("discovery_stale") == true ? kCouldNotRun : kFine;
    bool managed = false;
    for (const Json& port : plan.at("ports")) {
      const Json& config = port.at("config");
      if (config == "unmanaged") continue;
      managed = true;
      status = std::max(status, config == "in_sync" ? kFine : config == "drifted" ? kFound : kCouldNotRun);
      if (!session.options().json) print_port_plan(port);
    }
    if (session.options().json) print_json(plan);
    if (!session.options().json && status == kFine)
      fmt::print("{}\n", managed ? "No changes." : "No profile applies to any port.");
    return status;
  }

 private:
  std::string port_;
};

}  // namespace

std::unique_ptr<Verb> make_plan_verb() { return std::make_unique<PlanVerb>(); }

}  // namespace roced
