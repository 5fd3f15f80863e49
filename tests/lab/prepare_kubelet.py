"""Outside the guest: a kubelet, containerd, and test_kubelet's static pods and small images."""

import hashlib
import io
import json
import re
import tarfile
from pathlib import Path

import yaml

from harness.commands import ROOT, run

RIGS = ROOT / "build/rigs"
JOB = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "train", "namespace": "team-a"},
       "spec": {"hostNetwork": True, "restartPolicy": "Never",
                "containers": [{"name": "worker", "image": "job:1", "args": ["-d", "rxe0", "-g", "1"],
                                "securityContext": {"privileged": True}}]}}


def write_image(name: str, entrypoint: list[str], files: dict[str, Path]) -> None:
    """Of these files, by their place in the image, and the libraries that they need."""
    for source in list(files.values()):
        libraries = re.findall(r"(/\S+) \(0x", run("ldd", source, status=None).stdout)
        files |= {library: Path(library) for library in libraries}
    layer = io.BytesIO()
    with tarfile.open(fileobj=layer, mode="w", dereference=True) as archive:
        for place, source in files.items():
            archive.add(source, place.lstrip("/"))
    config = {"architecture": "amd64", "os": "linux",
              "config": {"Entrypoint": entrypoint, "Env": ["PATH=/usr/bin:/bin"]},
              "rootfs": {"type": "layers", "diff_ids": ["sha256:" + hashlib.sha256(layer.getvalue()).hexdigest()]}}
    manifest = [{"Config": "config.json", "RepoTags": [name], "Layers": ["layer.tar"]}]
    with tarfile.open(RIGS / f"images/{name.partition(':')[0]}.tar", "w") as archive:
        for member, data in (("layer.tar", layer.getvalue()), ("config.json", json.dumps(config).encode()),
                             ("manifest.json", json.dumps(manifest).encode())):
            info = tarfile.TarInfo(member)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))


def write_pod(name: str, manifest: str) -> None:
    """The DaemonSet's pod as a static one, which cannot refer to a ConfigMap and is on its node already."""
    pod = next(one for one in yaml.safe_load_all(manifest) if one and one["kind"] == "DaemonSet")["spec"]["template"]
    pod |= {"apiVersion": "v1", "kind": "Pod", "metadata": pod["metadata"] | {"name": name}}
    for placement in ("affinity", "nodeSelector"):
        pod["spec"].pop(placement, None)
    pod["spec"]["volumes"] = [{"name": "config", "hostPath": {"path": "/etc/roced"}} if "configMap" in volume
                              else volume for volume in pod["spec"]["volumes"]]
    (RIGS / f"pods/{name}.json").write_text(json.dumps(pod))


def main() -> None:
    run(ROOT / "tests/lab/unpack", "containerd", "containerd", "runc", "apparmor")
    run(ROOT / "tests/lab/conda", "kubernetes", "kubernetes-node")
    for folder in ("images", "pods"):
        (RIGS / folder).mkdir(exist_ok=True)

    write_pod("roced", (ROOT / "packaging/kubernetes/roced.yaml").read_text())
    helm = (RIGS / "helm/bin/helm", "template", "roced", ROOT / "packaging/helm/roced", "--kube-version")
    write_pod("observing", run(*helm, "1.34.0").stdout)
    write_pod("annotated", run(*helm, "1.29.0", "--set", "repair=true").stdout)
    repairing = run(*helm, "1.34.0", "--set", "repair=true").stdout
    write_pod("repairing", repairing)
    write_pod("confined", repairing.replace("Unconfined", "RuntimeDefault"))
    (RIGS / "pods/job.json").write_text(json.dumps(JOB))

    provider, = Path("/usr/lib/x86_64-linux-gnu/libibverbs").glob("librxe-*.so")
    job = (Path("/usr/bin/ibv_rc_pingpong"), Path("/etc/libibverbs.d/rxe.driver"), provider)
    write_image("pause:1", ["/bin/busybox", "sleep", "2147483647"], {"/bin/busybox": Path("/bin/busybox")})
    write_image("job:1", ["ibv_rc_pingpong"], {str(file): file for file in job})


if __name__ == "__main__":
    main()
