"""How the processes that are ours alone, a job, the command and Snakemake on our Snakefile, manage their memory."""

import atexit
import ctypes
import gc
import platform

# The numbers of two of glibc's settings, from malloc.h.
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
MEGABYTE = 2**20


def spare_the_allocator() -> None:
    # Imports make a million objects and free none, so the usual collections would be a tenth of a short job.
    gc.set_threshold(200_000)
    # Nor is anything left to collect at the exit.
    atexit.register(gc.freeze)
    # glibc would hand each mid-sized array back to the system, and the page faults of the next one are up to a fifth of
    # the time of reading spectra.
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 16 * MEGABYTE)
        libc.mallopt(M_TRIM_THRESHOLD, 32 * MEGABYTE)
