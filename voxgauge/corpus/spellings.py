"""One spelling for each speaker and session, however it was typed."""

from dataclasses import replace

from voxgauge.corpus.folder import loosely
from voxgauge.corpus.records import Utterance


def spelling_key(name: str) -> str:
    return " ".join(loosely(name).split())


class Spellings:
    """Gives speakers, and sessions, that differ only in letter case or spacing the spelling that came first."""

    def __init__(self) -> None:
        self._speakers, self._sessions = dict[str, str](), dict[str, str]()

    def __call__(self, utterance: Utterance) -> Utterance:
        speaker, session = utterance.speaker, utterance.session
        return replace(
            utterance,
            speaker=speaker and self._speakers.setdefault(spelling_key(speaker), speaker),
            session=session and self._sessions.setdefault(spelling_key(session), session),
        )
