#include "cli/rocectl/verb.h"

namespace roced {
namespace {

class ThawVerb : public Verb {
 public:
  void declare(Arguments arguments) override {
    arguments.text("port", "PORT", port_,
                   "A netdev, bond, RDMA device or PCI address (default: the node and every port)");
  }

  int run(Session& session) override {
    session.tolerate_bad_config();
    const Json status = session.ask({{"verb", "thaw"}, {"port", port_}}, Role::one_repair);
    const bool node_frozen = status.at("frozen") == true;
    if (session.options().json) {
      print_json(status);
    } else {
      fmt::print("{}\n", node_frozen
                             ? "The whole node is still frozen; `rocectl thaw` with no port ends that."
                             : "Thawed.");
    }
    return node_frozen ? kFound : kFine;
  }

 private:
  std::string port_;
};

}  // namespace

std::unique_ptr<Verb> make_thaw_verb() { return std::make_unique<ThawVerb>(); }

}  // namespace roced
