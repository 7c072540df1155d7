"""`pause` and `resume`."""

from foreword.core.paths import data_folder
from foreword.history import pauses


def pause() -> None:
    """Stop recording sessions, in every project, until you resume.

    What is said meanwhile stays out for good, even though the host's transcript has it. Code and
    memories are still recalled.
    """
    is_new = pauses.pause(data_folder())
    print(f"Recording is {'' if is_new else 'already '}paused. `foreword resume` restarts it.")


def resume() -> None:
    """Record sessions again after a pause."""
    print("Recording is on again." if pauses.resume(data_folder()) else "Recording was not paused.")
