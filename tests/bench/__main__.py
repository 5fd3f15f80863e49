import subprocess
import sys

RUN = "/usr/bin/python3 -m"
LAB = "LAB_OUT=build/lab/bench LAB_TIMEOUT=1800 tests/lab"
PARTS = {
    "cost": f"{LAB}/boot 'PYTHONPATH=tests {RUN} bench.cost'",
    "ring": f"{LAB}/boot 'PYTHONPATH=tests {RUN} bench.cost ring'",
    "scale": f"{RUN} bench.scale",
    "events": f"unshare --map-root-user --net {RUN} bench.events",
    "path": f"{LAB}/pair 'PYTHONPATH=tests {RUN} bench.path'",
    "capture": f"([ -f build/lab/lab-path/clean.pcap ] || ./dev test lab-path) && {RUN} bench.capture",
    "fleet": f"{RUN} bench.fleet",
}

if not set(sys.argv[1:]) <= set(PARTS):
    print(f"the parts are {', '.join(PARTS)}", file=sys.stderr)
    sys.exit(2)
sys.exit(any([subprocess.call(PARTS[part], shell=True) for part in sys.argv[1:] or PARTS]))
