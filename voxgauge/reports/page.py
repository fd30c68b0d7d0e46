"""The report: one HTML file that opens offline and loads nothing."""

import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TextIO

from voxgauge import __version__
from voxgauge.alignment import Alignment
from voxgauge.corpus.audio import MAX_LONG_SECONDS, read_audio
from voxgauge.corpus.records import Failure
from voxgauge.errors import InputError
from voxgauge.infants.cries import Cries
from voxgauge.pronunciation.doubts import NO_SPEECH
from voxgauge.pronunciation.example_words import example_words
from voxgauge.pronunciation.records import COLUMNS, PASS_MARK, SKIPPED, Scores
from voxgauge.pronunciation.sessions import Spellings, by_name
from voxgauge.pronunciation.summaries import by_session
from voxgauge.prosody.analysis import Analysis
from voxgauge.reports.media import RATE, contour_paths, flac_base64, spectrogram_base64
from voxgauge.reports.sentence import items_of
from voxgauge.reports.templating import template
from voxgauge.results import Cell, Result

MAX_AUDIO_SECONDS = 2 * 3600
"""About 170 MB of page. Later recordings keep their scores, without sound or picture."""

_TEXT_TIERS = ("words", "phones", "modality", "clauses", "phrases")
_SECTIONS = "<!-- sections -->"


@dataclass(frozen=True)
class _Entry:
    """A row of the overview."""

    number: int
    name: str
    speaker: str
    text: str
    scores: tuple[float, int, int] | None
    doubts: str
    misfit: tuple[float, float | None] | None
    """Of an alignment, and its time."""
    cries: dict[str, Cell] | None


class _Codes(dict[str, str]):
    """Stands a numbered code in for each name."""

    def __init__(self, kind: str) -> None:
        self.kind = kind

    def __missing__(self, name: str) -> str:
        return self.setdefault(name, f"{self.kind} {len(self) + 1}")


@contextmanager
def page(
    stream: TextIO, failures: Sequence[Failure], *, share: bool = False, unlisted: Collection[Failure] = ()
) -> Iterator[Callable[[Result], None]]:
    """Yield a function that adds a result. `failures` is read at the end, so it may grow meanwhile.

    Those that are `unlisted` are not shown.
    """
    section = template("recording.html")
    recordings, speakers, sessions = _Codes("Recording"), _Codes("Speaker"), _Codes("Session")
    inventory, columns = list[str](), list(COLUMNS)
    entries: list[_Entry] = []
    spelled, dated = Spellings(), list[Scores]()
    audio_seconds, left_out = 0.0, 0

    def add(result: Result) -> None:
        nonlocal audio_seconds, left_out
        utterance, tiers, scores = result.utterance, result.tiers(), None
        if isinstance(result, Scores):
            scores = replace(result, utterance=(utterance := spelled(utterance)))
            if utterance.speaker and utterance.session:
                dated.append(scores)
        entry = _Entry(
            number=len(entries),
            name=recordings[utterance.name] if share else utterance.name,
            speaker=speakers[utterance.speaker] if share and utterance.speaker else utterance.speaker or "",
            text=" ".join(item.label for item in next((tiers[name] for name in _TEXT_TIERS if name in tiers), [])),
            scores=(scores.mean, sum(p.verdict != "correct" for p in scores.phones), len(scores.phones))
            if scores
            else None,
            doubts="; ".join(scores.doubts) if scores else "",
            misfit=(result.misfit, result.misfit_at)
            if isinstance(result, Alignment) and result.misfit is not None
            else None,
            cries=result.overview() if isinstance(result, Cries) else None,
        )
        entries.append(entry)
        # A spectrogram can be turned back into a voice, so a page to share has none.
        media = None if share or audio_seconds > MAX_AUDIO_SECONDS else _media(result)
        audio_seconds += result.seconds if media else 0
        left_out += media is None
        contours = contour_paths(result.prosody) if isinstance(result, Analysis | Cries) else None
        shown: dict[str, object] = {"scores": scores, "tiers": tiers, "media": media, "contours": contours}
        if scores:
            inventory[:], columns[:] = scores.inventory, (*COLUMNS, *scores.grades)
            if share:
                session = utterance.session and sessions[utterance.session]
                coded = replace(utterance, name=entry.name, speaker=entry.speaker or None, session=session)
                scores = replace(scores, utterance=coded)
            shown |= {"items": items_of(scores), "silent": NO_SPEECH in scores.doubts}
        sections.write(section.render(entry=entry, result=result, **shown))

    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="backslashreplace") as sections:
        yield add
        failures, examples = [x for x in failures if x not in unlisted], example_words(inventory)
        whole = template("report.html").render(
            entries=entries,
            failures=[Failure(recordings[f.name], "", "no result") for f in failures] if share else failures,
            share=share,
            left_out=left_out,
            pass_mark=PASS_MARK,
            progress=_progress(dated, (speakers, sessions) if share else None),
            examples=examples,
            settings={"columns": columns, "phones": inventory, "editable": not share, "skipped": SKIPPED},
            version=__version__,
        )
        head, tail = whole.split(_SECTIONS)
        stream.write(head)
        sections.seek(0)
        shutil.copyfileobj(sections, stream)
        stream.write(tail)


def _progress(scored: Sequence[Scores], codes: tuple[_Codes, _Codes] | None) -> dict[str, object] | None:
    """The plot and its figures, if anyone has more than one session."""
    rows = list(by_session(scored, str))
    if (count := len({row[0] for row in rows})) == len(rows):
        return None
    from voxgauge.reports.progress_plot import MAX_SPEAKERS, png_base64, progress_figure

    if count > MAX_SPEAKERS:
        return None
    if codes:  # in the codes' order, as that of the names would give them away
        rows = [(codes[0][str(speaker)], codes[1][str(session)], *rest) for speaker, session, *rest in rows]
        rows.sort(key=lambda row: by_name(str(row[0])))
    figures = "; ".join(f"{row[0]}, {row[1]}: {row[-4]}%" for row in rows if row[-4] is not None)
    return {"picture": png_base64(progress_figure(rows)), "figures": figures}


def _media(result: Result) -> dict[str, str] | None:
    try:
        samples = read_audio(result.utterance, max_seconds=MAX_LONG_SECONDS).at(RATE)
    except InputError:  # stored features can outlive their audio
        return None
    picture = spectrogram_base64(samples, is_narrow=(is_narrow := isinstance(result, Cries)))
    return {"sound": flac_base64(samples), "picture": picture, "top": "4 kHz" if is_narrow else "8 kHz"}
