"""Each guard, as the condition in the source that enforces it."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Guard:
    name: str
    file: str
    text: str  # unique in the file, with the condition between « and »; any white space matches any other
    disabled: bool = False  # the condition's value that disables the guard

    def find(self, source: str) -> tuple[int, int]:
        """Where the condition starts and ends."""
        before, condition, after = (r"\s+".join(map(re.escape, re.split(r"\s+", part)))
                                    for part in re.split("[«»]", self.text))
        found = list(re.finditer(f"{before}({condition}){after}", source))
        if len(found) != 1:
            raise LookupError(f"{self.file} has {len(found)} places for the guard '{self.name}': {self.text}")
        return found[0].span(1)


def in_file(file: str, *rows: tuple[str, str] | tuple[str, str, bool]) -> list[Guard]:
    return [Guard(row[0], f"agent/{file}.cc", row[1], True in row) for row in rows]


GUARDS = [
    *in_file(
        "nic/gate",
        ("observe mode", "«facts_.mode == Mode::observe»"),
        ("freeze", "«!facts_.frozen.empty()»"),
        ("a driver that is never written to", "«!quirks.never_write.empty()»"),
        ("a hold on the whole node", "if («facts_.node_hold»)"),
        ("rollout", "if («facts_.rollout_in» &&"),
        ("rollout, after a job", "Purpose::repair && «!facts_.after_job», rollout", True),
        ("a spent budget or a halt", "«found != facts_.blocked.end()»"),
        ("back-off", "«found != facts_.backing_off.end()»"),
        ("a change that the driver would refuse", "«!change_.refusal.empty()»"),
        ("ice in a bond", "«quirks.refuses_dcb_in_bond»"),
        ("firmware owns DCBX", "«!facts.firmware_owns_dcbx»", True),
        ("disruptive: never", "«facts_.disruptive == Disruptive::never»"),
        ("disruptive: manual", ") && «facts_.port_was_named»", True),
        ("a profile that was cut off", "«!facts_.empty_key.empty()»"),
        ("a plan that ends protection", "«!change_.exposure.empty()»"),
        ("a vendor's rules", "«!change_.objection.empty()»"),
        ("qualify needs a drained port", "if («facts.trying»)"),
        ("a manual port on the same wire", "«!facts_.unnamed_sharer.empty()»"),
        ("a frozen port on the same wire", "«!facts_.sharer_frozen.empty()»"),
        ("an undo disturbs no busy port", "permitted = «facts_.purpose != Purpose::undo»", True),
        ("a bond's last member", "if («facts_.last_working_member»)"),
        ("busy", "hold_unless(«permitted», busy", True),
        ("protective changes are held together", "«change.holds_the_others()»"),
        ("an unreadable protective setting", "«!facts.unreadable.empty()»"),
        ("global pause as the only protection", "if («lacks_pfc» &&"),
    ),
    *in_file(
        "nic/plan",
        ("make before break", "«both == last->before» ||", True),
        ("the ToS leaves a DSCP before it is remapped", "if («tos_can_leave_first(changes)»)"),
        ("PFC capacity", "return «capacity == 0» ||", True),
        ("an old priority makes room for a new one", "return «of_rdma != 0» &&"),
    ),
    *in_file(
        "nic/group_plan",
        ("a hold on a bond's other side", "«obstacle.empty()» ||", True),
        ("one port in use at a time", "«part.facts.other_repair.empty()»", True),
        ("the standby member first", "«part.standby» ?"),
        ("members prepare before the bond's traffic moves", "if («rider_moves_traffic»)"),
        ("a move ahead of its protection", "«change.phase == Phase::move && verdict.has_gap»"),
        ("a write that was seen to flap", "«part.learnt_to_disturb.contains(change.setting)»"),
    ),
    *in_file(
        "nic/cover",
        ("a DSCP with several entries", "«!has_priority(candidates, priority)»", True),
        ("two DSCPs need not follow the same entry", "«dscp == data_dscp(settings)» ? own"),
    ),
    *in_file("topology/topology", ("the old bond of a missing port", "«!named[index]->present»")),
    *in_file(
        "nic/write_step",
        ("an old decision", "«host_.now() - step_.decided > kDecisionLasts»"),
        ("old proof", "«host_.now() > expires_»"),
        ("a write that was called off", "«*step_.called_off»"),
        ("a renamed netdev", "«link->name != planned.name»"),
        ("a netdev that changed bond", "«link->master != planned.master»"),
        ("a link that came up", "«std::ranges::any_of(links_, &Link::up)»"),
        ("the bond's other member, at the last moment", "return «works» ?", True),
        ("the setting, at the last moment", "«setting.restore_point(change.after, *actual) != change.before»"),
        ("the other settings, at the last moment", "«find_setting(name)->read(port.id == step_.port.id ? nic_ : "
                                                   "other).value_or({}) != value»"),
        ("queue pairs, at the last moment", "«outcome_.queue_pairs->in_use()»"),
        ("reading back", "«!setting.matches(step.change.after, *actual, nic.driver())»"),
    ),
    *in_file(
        "nic/idle_proof",
        ("traffic", "«bytes_carried(activity, own_bytes_per_second) * 8 / seconds > config.floor_bits_per_second»"),
        ("pause frames", "«activity.any_pause()»"),
        ("a counter reset", "«activity.interrupted»"),
        ("counters, at the last moment", "if («used»)"),
    ),
    Guard("a failed read is not `unsupported`", "agent/nic/nic.h", "«driver_.parts_expected(*dcb()).*part»"),
    Guard("a protection domain", "collectors/rdma_use.cc", "«counts->domains > device.kernel_share.domains»"),
    Guard("a connection of the kernel's", "collectors/rdma_use.cc", "«counts->connections > 0»"),
    *in_file("nic/write_budget", ("the cool-down", "«repairs.size() >= config.repairs»")),
    *in_file(
        "repair/usage",
        ("a port that has carried traffic is not fresh", "«meter.bytes > kFreshBytes»"),
        ("stale counters", "«meter->blind || !meter->last»"),
        ("traffic that the counters miss", "return «sees_all» ?", True),
        ("a reloaded driver", "«sample.before_first_carrier»", True),
    ),
    *in_file(
        "repair/wire_facts",
        ("everything on the wire has a say", "if («reached» &&"),
        ("a flap is not down", "«now_ - member.known->link_changed >= (unconnected ? std::min(kLongestFlap, period) "
                               ": period)»", True),
        ("VFs outlast their parent's link", "«wire->usage.carries_traffic() || !port.function_devices.empty() || "
                                            "port.has_hidden_functions»"),
        ("queue pairs that cannot be listed", "«!queue_pairs || !queue_pairs->complete»"),
        ("connected queue pairs", "«queue_pairs && queue_pairs->in_use()»"),
        ("never and manual on the same wire", "«wish >= Disruptive::never»"),
        ("the freeze key holds a rollback", "«!around_.config.freeze.empty()» && !facts.node_hold"),
    ),
    *in_file(
        "repair/turnstile",
        ("the turn", "«holds_turn(id)») found"),
        ("the brake after a lost link", "«!aftermath.in_use») return std::nullopt", True),
        ("the brake within a bond", "«wires != PortIds{id}»"),
        ("the first port's trial", "|| «on_trial(aftermath)»)"),
        ("the trial within a bond", "«on_trial(entry.second)»"),
        ("silence is no survival", "«topology.surveyed() < last_write(aftermath) + kDeathShowsWithin»"),
        ("a NIC that dies", "«has_died(look, topology)»"),
    ),
    *in_file(
        "repair/group_repair",
        ("the intent is on disk first", "if («committed.status») {", True),
        ("waiting for the link", "if («must_wait()») return;"),
        ("a first rollout lasts until all is seen to match", "if («matches» &&", True),
        ("undo", "if («!counted») {", True),
        ("the write budget", "if («!step.charged») around_.ledger.refund", True),
    ),
    *in_file("repair/repairer_verbs", ("a rollback calls off an apply", "&& «!rolls_back») return Error{EBUSY", True)),
    *in_file("repair/repairer", ("the freeze key calls off a write", "«!around_.config.freeze.empty()») group")),
    *in_file("store/saved_state", ("a write that took the node down", "«cut_short» &&")),
    *in_file(
        "core/agent",
        ("a changed state_dir", "«owners.config.state_dir == core_->state_dir»", True),
        ("the freeze key in a refused file", "if («!freeze.empty()») {"),
        ("a write to a port in use goes alone", "«group->has_turn()» ?"),
    ),
    *in_file("control/control", ("verbs that need root", "«verb->access == Access::root»")),
    *in_file(
        "sampling/scheduler",
        ("the read budget", "wish.time > now || «!takes_rtnl»", True),
        ("a single stall blinds no port", "«held > 10 * std::ranges::min(entry.costs) + 50ms»"),
        ("a slow read hides no storm", "«!entry.spec->warns_of_storms»", True),
        ("one reader of configfs", "«read_ahead_of(entry) != nullptr» ||"),
        ("a hung read of files makes settings stale", "«ahead->clock.blocked(now, config_.read_timeout, false)»"),
    ),
    *in_file("sampling/source_clock", ("never blind in silence", ".stale = «behind»")),
    *in_file("core/mesh_ports", ("no probe into a pause", ": «is_paused» ?")),
    *in_file("mesh/packet", ("a probe's signature", "«::CRYPTO_memcmp(signature.data(), reader.rest.data(), "
                                                    "kSignatureBytes) != 0»")),
    *in_file("mesh/directory", ("a short key", "«key.size() < kShortestKey»")),
    *in_file("mesh/prober", ("no answer is larger than its request", "«reply.size <= asked.size»", True)),
    *in_file(
        "mesh/responder",
        ("a replayed probe", "«!session.receipts.add(probe.sequence)»"),
        ("a full table of senders", "«sessions_.size() == kMostSessions»"),
    ),
    *in_file("mesh/rail", ("a flood is not loss", "«arrivals.missed_some»")),
]
