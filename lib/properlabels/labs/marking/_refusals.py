"""Recognise why a computer refuses the sandbox, and say what to do about it there."""

import os
import re
from pathlib import Path

from properlabels.errors import ProperLabelsError

NOT_LINUX = "Grade in a Linux virtual machine, on x86-64 or 64-bit ARM."
NOT_INSTALLED = (
    "Please install the package 'bubblewrap', with apt or dnf. "
    "If you are not root, use: conda install -c conda-forge bubblewrap"
)

_APPARMOR = """\
Ubuntu 24.04 and later let only programs with an AppArmor profile use user namespaces. Load bubblewrap's:

    sudo apt install bubblewrap apparmor-profiles
    sudo install -m 644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/
    sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"""
_APPARMOR_OF_THE_HOST = """\
This container's host restricts user namespaces with AppArmor, as Ubuntu 24.04 does. Grade on the host, with \
its profile bwrap-userns-restrict, or have this run there:

    sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"""
_DOCKER = """\
This container forbids user namespaces, or mounts inside them. Start one for grading with these options. It \
needs no added capability.

    docker run --security-opt seccomp=unconfined --security-opt apparmor=unconfined ...
    podman run --security-opt label=disable ..."""
_KUBERNETES = """\
This pod forbids user namespaces, or mounts inside them. Ask its administrator for one whose securityContext \
has seccompProfile and appArmorProfile of type Unconfined. It needs no added capability."""
_HUB = "On a JupyterHub, that is for its administrator. Or else grade on a Linux computer of your own."
_NONE_ALLOWED = """\
This system allows no namespaces, as a hardened RHEL does. Allow them:

    sudo sysctl user.max_user_namespaces=15000 user.max_net_namespaces=15000"""
_ONLY_FOR_ROOT = """\
This system lets only root make user namespaces. Debian's and other hardened kernels allow them after:

    sudo sysctl kernel.unprivileged_userns_clone=1"""
_AS_ROOT = (
    "Grade as an ordinary user. For root, whose Python other users cannot reach, one sandbox has to start "
    "another, which containers and Ubuntu's profile for bubblewrap forbid."
)
_OLD_KERNEL = "Linux before 5.14 counts all your processes against a notebook's limit. Use a later one."
_UNKNOWN = (
    "Confinement needs Linux 5.14 with user namespaces, util-linux and bubblewrap 0.4, or later ones. "
    "If one is missing, install the package 'bubblewrap' or 'util-linux'."
)

_CONTAINER_FILES = ("/.dockerenv", "/run/.containerenv")  # Docker's and Podman's
_NO_CAPABILITIES = re.compile(r"RTM_NEWADDR: Operation not permitted|uid[ _]map")
_NO_NAMESPACE = re.compile(r"No permissions to creat|Creating new namespace failed|unshare failed")
_NO_MOUNT = re.compile(r"make / slave|filesystem propagation|mount (tmpfs|devpts|proc)|pivot_root|^mount:")


def error(cause: str, remedy: str) -> ProperLabelsError:
    """The error that stops grading before any notebook has run."""
    return ProperLabelsError(
        f"Notebooks cannot be confined here, so none was run: {cause}.\n\n{remedy}\n\n"
        "If you trust every notebook, pass --unconfined. Their code can then use your files and your network."
    )


def remedy(complaint: str, bwrap: Path, *, is_nested: bool) -> str:
    """What to do about the ``complaint`` of a trial. ``is_nested`` says that root needed an outer sandbox."""
    container = _container_remedy()
    is_denied = _NO_NAMESPACE.search(complaint) or _NO_MOUNT.search(complaint)
    if re.search("ENOSPC|No space left", complaint) and is_denied:
        advice = _NONE_ALLOWED
    elif re.search("start new thread|Resource temporarily unavailable", complaint):
        advice = _OLD_KERNEL
    elif complaint.startswith("setpriv:") and is_nested:
        advice = _AS_ROOT
    elif _NO_CAPABILITIES.search(complaint):
        advice = _APPARMOR_OF_THE_HOST if container else _APPARMOR
        if not container and bwrap != Path("/usr/bin/bwrap"):
            advice += f"\n\nThe profile covers only /usr/bin/bwrap. Remove {bwrap}, which is found first."
    elif is_denied and container:
        advice = f"{container}\n\n{_AS_ROOT}" if is_nested else container
    elif _NO_NAMESPACE.search(complaint):
        advice = _ONLY_FOR_ROOT
    else:
        return _UNKNOWN
    return f"{advice}\n\n{_HUB}" if "JUPYTERHUB_USER" in os.environ else advice


def _container_remedy() -> str:
    """The remedy for the kind of container that this is, or nothing outside one."""
    if "KUBERNETES_SERVICE_HOST" in os.environ:
        return _KUBERNETES
    return _DOCKER if any(map(os.path.exists, _CONTAINER_FILES)) else ""
