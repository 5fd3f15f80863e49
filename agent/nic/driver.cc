#include "agent/nic/driver.h"

#include <algorithm>
#include <bit>

namespace roced {

const std::vector<Driver>& known_drivers() {
  static const std::vector known = {mlx5_driver(), bnxt_driver(), ice_driver(), ionic_driver(),
                                    qede_driver()};
  return known;
}

const Driver& driver_named(std::string_view name) {
  static const Driver unknown;
  const auto found = std::ranges::find(known_drivers(), name, &Driver::name);
  return found == known_drivers().end() ? unknown : *found;
}

dcb::State expect_pfc_beside_ets(const dcb::State& reply) {
  return reply.ets ? dcb::State{.pfc = dcb::Pfc{}} : dcb::State{};
}

dcb::State expect_pfc_and_ets(const dcb::State& /*reply*/) { return {.pfc = dcb::Pfc{}, .ets = dcb::Ets{}}; }

std::int64_t next_power_of_two(std::int64_t size) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(size)));
}

Error no_such_control() { return {EOPNOTSUPP, "the driver has no such control"}; }

}  // namespace roced
