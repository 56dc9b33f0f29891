"""A seccomp filter for the few system calls that reach past a sandbox's namespaces and limits."""

import errno
import struct

# For each processor: the kernel's code for it, the number of socket(), and the calls that are refused.
# memfd_create, shmget, semget and msgget hold memory that belongs to no process. add_key, request_key and
# keyctl reach the instructor's keyring.
_PROCESSORS = {
    "x86_64": (0xC000003E, 41, [319, 29, 64, 68, 248, 249, 250]),
    "aarch64": (0xC00000B7, 198, [279, 194, 190, 186, 217, 218, 219]),
}
_REFUSED_ON_ALL = [447, 425]  # memfd_secret, and io_uring_setup, through which calls would evade the filter
_OTHER_ABI = 0x40000000  # numbers from here on are those of x32 programs
_VSOCK = 40  # a socket to a virtual machine's host, which a network namespace does not cut off

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_NUMBER, _PROCESSOR, _FIRST_ARGUMENT = 0, 4, 16  # offsets in the kernel's struct seccomp_data
_ALLOW, _REFUSE = 0x7FFF0000, 0x00050000 | errno.EPERM


def is_known(processor: str) -> bool:
    return processor in _PROCESSORS


def filter_for(processor: str) -> bytes:
    """The filter as a BPF program. A test says how many instructions to skip if it holds, and if not."""
    code, socket, refused = _PROCESSORS[processor]
    refuse = (_RETURN, 0, 0, _REFUSE)
    program = [(_LOAD, 0, 0, _PROCESSOR), (_IF_EQUAL, 1, 0, code), refuse]
    program += [(_LOAD, 0, 0, _NUMBER), (_IF_AT_LEAST, 0, 1, _OTHER_ABI), refuse]
    for number in refused + _REFUSED_ON_ALL:
        program += [(_IF_EQUAL, 0, 1, number), refuse]
    program += [(_IF_EQUAL, 0, 3, socket), (_LOAD, 0, 0, _FIRST_ARGUMENT), (_IF_EQUAL, 0, 1, _VSOCK), refuse]
    program += [(_RETURN, 0, 0, _ALLOW)]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)
