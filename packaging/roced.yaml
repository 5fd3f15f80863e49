# As installed, roced observes every RDMA port and writes nothing.
#
# `rocectl adopt PORT` prints a tuned port's settings as a profile, and roced's examples/ folder, under
# /usr/share/roced, has common ones. Check a change with `roced --check-config`, then `systemctl reload roced`.
listen: ":14791"
