"""A seccomp filter for the few system calls that reach past a sandbox's namespaces and limits."""

import errno
import struct
from typing import NamedTuple


class _Numbers(NamedTuple):
    """The kernel's code for a processor, and the numbers of its system calls."""

    code: int
    socket: int
    clone: int
    unshare: int
    refused: list[int]


# Refused are memfd_create, shmget, semget and msgget, which hold memory that belongs to no process, and
# add_key, request_key and keyctl, which reach the instructor's keyring.
_PROCESSORS = {
    "x86_64": _Numbers(0xC000003E, 41, 56, 272, [319, 29, 64, 68, 248, 249, 250]),
    "aarch64": _Numbers(0xC00000B7, 198, 220, 97, [279, 194, 190, 186, 217, 218, 219]),
}
_REFUSED_ON_ALL = [447, 425]  # memfd_secret, and io_uring_setup, through which calls would evade the filter
_OTHER_ABI = 0x40000000  # numbers from here on are those of x32 programs
_VSOCK = 40  # a socket to a virtual machine's host, which a network namespace does not cut off
_NEW_USER = 0x10000000  # the flag for a user namespace, in which a notebook could mount folders of any size
_CLONE3 = 435  # its flags are out of a filter's sight; told that it is absent, the C library uses clone

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_HAS, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_NUMBER, _PROCESSOR, _FIRST_ARGUMENT = 0, 4, 16  # offsets in the kernel's struct seccomp_data
_ALLOW, _REFUSE, _ABSENT = 0x7FFF0000, 0x00050000 | errno.EPERM, 0x00050000 | errno.ENOSYS


def is_known(processor: str) -> bool:
    return processor in _PROCESSORS


def filter_for(processor: str) -> bytes:
    """The filter as a BPF program. A test says how many instructions to skip if it holds, and if not."""
    code, socket, clone, unshare, refused = _PROCESSORS[processor]
    allow, refuse = (_RETURN, 0, 0, _ALLOW), (_RETURN, 0, 0, _REFUSE)
    program = [(_LOAD, 0, 0, _PROCESSOR), (_IF_EQUAL, 1, 0, code), refuse]
    program += [(_LOAD, 0, 0, _NUMBER), (_IF_AT_LEAST, 0, 1, _OTHER_ABI), refuse]
    for number in refused + _REFUSED_ON_ALL:
        program += [(_IF_EQUAL, 0, 1, number), refuse]
    program += [(_IF_EQUAL, 0, 1, _CLONE3), (_RETURN, 0, 0, _ABSENT)]
    by_argument = [(socket, _IF_EQUAL, _VSOCK), (clone, _IF_HAS, _NEW_USER), (unshare, _IF_HAS, _NEW_USER)]
    for number, test, value in by_argument:
        program += [
            (_IF_EQUAL, 0, 4, number),
            (_LOAD, 0, 0, _FIRST_ARGUMENT),
            (test, 0, 1, value),
            refuse,
            allow,
        ]
    program += [allow]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)
