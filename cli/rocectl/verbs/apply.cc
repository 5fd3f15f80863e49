// `apply` and `rollback`: the same order to the agent, towards different values.

#include "cli/rocectl/verb.h"

namespace roced {
namespace {

// An agent that has just started cannot yet call any port idle.
void watch_for_idleness(Session& session, const std::string& port_name) {
  const auto undecided = [](const Json& port) {
    return text_of(port.at("busy_because")).find("not been watched") != std::string::npos &&
           std::ranges::any_of(port.at("changes"),
                               [](const Json& change) { return change.at("held") == "busy"; });
  };
  const Json request = {{"verb", "status"}, {"port", port_name}};
  for (bool told = false; std::ranges::any_of(session.ask(request, Role::one_repair).at("ports"), undecided);
       told = true) {
    if (!told)
      fmt::print(stderr, "Watching for {} to see which ports are idle.\n",
                 format_duration(session.config_file().config.idle.period));
    session.pause(200ms);
  }
}

class OrderVerb : public Verb {
 public:
  explicit OrderVerb(std::string verb) : verb_(std::move(verb)) {}

  void declare(Arguments arguments) override {
    arguments.text("port", "PORT", port_, kPortHelp)
        .flag("--allow-disruptive", allow_disruptive_, "Make link-disturbing changes on a busy port too");
  }

  int run(Session& session) override {
    if (verb_ == "rollback") session.tolerate_bad_config();
    if (verb_ == "apply" && session.config_differs_from_daemon()) {
      throw CannotRun(
          "the daemon runs another configuration, and is the only writer; install this one and reload it "
          "first");
    }
    if (session.daemon_status().is_null() && !allow_disruptive_) watch_for_idleness(session, port_);
    const Json result = session.ask(
        {{"verb", verb_}, {"port", port_}, {"allow_disruptive", allow_disruptive_}}, Role::one_repair, 11min);
    const Json& undone = result.at("left_undone");
    if (session.options().json) {
      print_json(result);
    } else {
      for (const Json& write : result.at("writes")) fmt::print("{}", wrapped("", format_event(write)));
      for (const Json& line : undone) fmt::print("{}", wrapped("Not done: ", text_of(line)));
      if (undone.empty() && result.at("writes").empty()) fmt::print("Nothing to do.\n");
      const auto frozen = [](const Json& port) { return !port.at("freeze").is_null(); };
      if (verb_ == "rollback" && std::ranges::any_of(result.at("ports"), frozen))
        fmt::print("Frozen until `rocectl thaw`.\n");
    }
    return undone.empty() ? kFine : kFound;
  }

 private:
  std::string verb_;
  std::string port_;
  bool allow_disruptive_ = false;
};

}  // namespace

std::unique_ptr<Verb> make_apply_verb() { return std::make_unique<OrderVerb>("apply"); }
std::unique_ptr<Verb> make_rollback_verb() { return std::make_unique<OrderVerb>("rollback"); }

}  // namespace roced
