#include "cli/rocectl/verb.h"

namespace roced {
namespace {

class EventsVerb : public Verb {
 public:
  void declare(Arguments arguments) override {
    arguments.text("port", "PORT", port_, "A netdev (default: every event)")
        .number("-n,--limit", limit_, 1, 5000, "The newest so many");
  }

  int run(Session& session) override {
    session.tolerate_bad_config();
    const Json answer = session.ask({{"verb", "events"}, {"port", port_}, {"limit", limit_}});
    if (session.options().json) {
      print_json(answer);
      return kFine;
    }
    for (const Json& event : answer.at("events"))
      fmt::print("{} {}\n", toned(text_of(event.value("time", Json())), Tone::quiet), format_event(event));
    if (answer.at("events").empty()) fmt::print("No events.\n");
    return kFine;
  }

 private:
  std::string port_;
  int limit_ = 50;
};

}  // namespace

std::unique_ptr<Verb> make_events_verb() { return std::make_unique<EventsVerb>(); }

}  // namespace roced
