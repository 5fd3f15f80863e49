#include "cli/rocectl/verb.h"

namespace roced {
namespace {

class FreezeVerb : public Verb {
 public:
  void declare(Arguments arguments) override {
    arguments.text("port", "PORT", port_, "A netdev, bond, RDMA device or PCI address (default: the node)")
        .text("--reason", "TEXT", reason_, "Why, for whoever finds it frozen")
        .duration("--for", length_, 365 * 24h, "Thaw by itself after this long");
  }

  int run(Session& session) override {
    if (length_ == 0s) throw CannotRun("--for must be above 0; leave it out to freeze until `rocectl thaw`");
    session.tolerate_bad_config();
    const Json status = session.ask(
        {{"verb", "freeze"}, {"port", port_}, {"reason", reason_}, {"seconds", to_seconds(length_)}},
        Role::one_repair);
    if (session.options().json) {
      print_json(status);
    } else {
      fmt::print("{} is frozen {}.\n", port_.empty() ? "The node" : printable(port_),
                 length_ > 0s ? "for " + format_duration(length_) : "until `rocectl thaw`");
    }
    return kFine;
  }

 private:
  std::string port_;
  std::string reason_;
  Duration length_ = -1s;  // no expiry
};

}  // namespace

std::unique_ptr<Verb> make_freeze_verb() { return std::make_unique<FreezeVerb>(); }

}  // namespace roced
