#include "tests/world/history.h"

#include <algorithm>

namespace roced::test {

void History::record() {
  for (const sim::Nic& nic : host_.nics()) {
    Life& life = lives_[&nic];
    if (life.ifindex != nic.ifindex) life = {nic.ifindex};
    if (nic.present) life.bonded = nic.master != 0;
    const Stretch now{host_.now(), nic.carrier, nic.carrier ? (nic.load.rx_bits + nic.load.tx_bits) / 8 : 0,
                      nic.load.queue_pairs};
    const auto state = [](const Stretch& one) {
      return std::tie(one.carrier, one.bytes_per_second, one.queue_pairs);
    };
    if (life.stretches.empty() || state(life.stretches.back()) != state(now)) life.stretches.push_back(now);
  }
}

template <typename Visit>
void History::walk(const sim::Nic& nic, Instant from, Instant to, Visit visit) const {
  const auto& stretches = lives_.at(&nic).stretches;
  for (std::size_t index = 0; index < stretches.size(); ++index) {
    const Instant end = index + 1 == stretches.size() ? to : std::min(to, stretches[index + 1].since);
    const Duration length = end - std::max(from, stretches[index].since);
    if (length > 0s) visit(stretches[index], length);
  }
}

Nics History::sharers(const sim::Nic& nic) const {
  if (nic.function == sim::Function::virtual_function) return {&nic};
  Nics found;
  for (const sim::Nic& other : host_.nics()) {
    const bool same_bond = nic.wire().master != 0 && other.wire().master == nic.wire().master;
    if (other.present && (same_bond || &other.wire() == &nic.wire())) found.push_back(&other);
  }
  return found;
}

double History::bytes(const Nics& nics, Instant from, Instant to) const {
  double total = 0;
  for (const sim::Nic* nic : nics) {
    walk(*nic, from, to, [&](const Stretch& stretch, Duration length) {
      total += stretch.bytes_per_second * to_seconds(length);
    });
  }
  return total;
}

bool History::connected_since(const Nics& nics, Instant from) const {
  return std::ranges::any_of(nics, [&](const sim::Nic* nic) {
    if (nic->netdev.empty() && nic->device.empty() && nic->parent != nullptr)
      return false;  // nobody could know
    Duration connected{};
    walk(*nic, from, host_.now(), [&](const Stretch& stretch, Duration length) {
      if (stretch.queue_pairs > 0) connected += length;
    });
    return connected == host_.now() - from;
  });
}

bool History::was_down(const sim::Nic& nic, Instant from, Instant to) const {
  bool up = false;
  walk(nic, from, to, [&](const Stretch& stretch, Duration /*length*/) { up = up || stretch.carrier; });
  return !up;
}

bool History::was_up_for(const sim::Nic& nic, Instant from, Duration length) const {
  Duration run{};
  Duration longest{};
  walk(nic, from, host_.now(), [&](const Stretch& stretch, Duration part) {
    run = stretch.carrier ? run + part : Duration();
    longest = std::max(longest, run);
  });
  return longest >= length;
}

bool History::used_by(const sim::Nic& nic, Instant time) const {
  constexpr double kClearlyUsedBytes = 8e6;
  return bytes(sharers(nic), {}, time) > kClearlyUsedBytes;
}

}  // namespace roced::test
