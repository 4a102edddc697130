"""How the processes that are ours alone, a job and the command, manage their memory."""

import gc


def spare_the_allocator() -> None:
    # Imports make a million objects and free none, so the usual collections would be a tenth of a short job.
    gc.set_threshold(200_000)
    # glibc keeps freed blocks up to the size of the largest so far. Otherwise it hands each mid-sized array back to the
    # system, and the page faults of the next one are a sixth of the time of reading spectra.
    bytes(2**24)
