import threading

from panelsmith import messages


def test_a_silent_block_says_that_it_runs_until_it_ends(monkeypatch):
    lines, spoke = [], threading.Event()
    monkeypatch.setattr(messages, "PROGRESS_SECONDS", 0.005)
    monkeypatch.setattr(messages, "print", lambda line, **_: (lines.append(line), spoke.set()), raising=False)
    before = set(threading.enumerate())
    with messages.heartbeat("dx: ingest"):
        [thread] = set(threading.enumerate()) - before
        assert spoke.wait(30)
    thread.join(30)
    assert lines[0].startswith("dx: ingest: still running")
    assert not thread.is_alive()
