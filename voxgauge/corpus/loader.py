"""The one loader behind every command's INPUT."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from voxgauge.corpus.datadir import load_data_directory
from voxgauge.corpus.folder import TRANSCRIPT_SUFFIXES, Transcripts, load_files, load_folder, loosely
from voxgauge.corpus.listing import load_listing
from voxgauge.corpus.records import Corpus, Failure, Utterance
from voxgauge.corpus.spellings import Spellings
from voxgauge.corpus.tables import TABLE_SUFFIXES
from voxgauge.corpus.textfile import composed
from voxgauge.errors import InputError, UsageError

Source = str | Path | Sequence[str | Path]

_PATTERN_FIELDS = ("speaker", "session", "text")


def load_corpus(
    source: Source,
    *,
    text: str | None = None,
    tier: str | None = None,
    pattern: str | None = None,
    run_commands: bool = False,
    transcripts: bool = True,
) -> Corpus:
    """Load audio files, folders, Kaldi data directories or tables. No audio is read yet.

    `text` is said in every recording. `pattern`, such as `{speaker}/{session}/*`, reads fields from the
    utterances' names. With `transcripts` off, no transcript is looked for beside the recordings.
    """
    paths = [Path(path) for path in ([source] if isinstance(source, str | Path) else source)]
    paths = list({os.path.abspath(path): path for path in paths}.values())
    for path in paths:
        if not path.exists():
            raise UsageError(f"{path} does not exist.", "Check the path; put one that holds spaces in quotes.")
    matcher = _compile(pattern) if pattern else None
    look_beside = transcripts and text is None and not (matcher and "text" in matcher.groupindex)
    parts = _load_parts(paths, tier, run_commands, look_beside)
    entries: list[Utterance | Failure] = [failure for part in parts for failure in part.failures]
    utterances = [utterance for part in parts for utterance in part.utterances]
    counts, spelled = Counter(utterance.name for utterance in utterances), Spellings()
    for utterance in utterances:
        try:
            if counts[utterance.name] > 1:
                raise InputError(
                    f"another input is also called {utterance.name}.", "Run them apart, or rename one."
                )
            if text is not None:
                utterance = replace(utterance, text=text, phones=None, read_as_western=False)
            entries.append(spelled(_with_fields(utterance, matcher) if matcher else utterance))
        except InputError as error:
            entries.append(Failure.of(utterance, error))
    if not entries:
        where = ", ".join(map(str, paths))
        raise UsageError(
            f"no recording was found in {where}.", "Give audio files, their folder, or a table of them."
        )
    return Corpus.of(entries, [file for part in parts for file in part.files])


def _load_parts(paths: list[Path], tier: str | None, run_commands: bool, look_beside: bool) -> list[Corpus]:
    def finder() -> Transcripts | None:
        return Transcripts(tier) if look_beside else None

    parts, folders, files = [], [], []
    for path in paths:
        try:
            if path.name == "wav.scp" or (path / "wav.scp").exists():
                parts.append(
                    load_data_directory(path if path.is_dir() else path.parent, run_commands=run_commands)
                )
            elif path.is_dir():
                folders.append(path)
            elif path.suffix.lower() in TABLE_SUFFIXES or (len(paths) == 1 and path.suffix.lower() == ".txt"):
                parts.append(load_listing(path, transcripts=finder()))
            elif path.suffix.lower() not in TRANSCRIPT_SUFFIXES:  # those that a shell's * brings are found anyway
                files.append(path)
        except InputError as error:
            raise UsageError(error.cause, error.advice) from None
    stems = {loosely(os.path.abspath(x)) for file in files for x in (file, file.with_suffix(""))}
    beside = (path for path in paths if len(paths) > 1 and path.suffix.lower() in TRANSCRIPT_SUFFIXES)
    stray = [path for path in beside if loosely(os.path.abspath(path.with_suffix(""))) not in stems]
    if stray and len(paths) == 2:
        advice = "Give it the recording's name and put it beside the recording, or pass the words with --text."
        raise UsageError(f"{stray[0]} is not the transcript of a recording that was given.", advice)
    if folders or files:
        root = Path(os.path.commonpath([os.path.abspath(path) for path in folders + [f.parent for f in files]]))
        parts += [load_folder(folder, root, transcripts=finder()) for folder in folders]
        parts.append(load_files(map(str, files), root, transcripts=finder(), chosen=True))
    return parts


def _compile(pattern: str) -> re.Pattern[str]:
    fields = re.findall(r"\{(.*?)\}", pattern)
    if not fields or len(set(fields)) < len(fields) or not set(fields) <= set(_PATTERN_FIELDS):
        advice = "Use {speaker}, {session} and {text}, each at most once, as in '{speaker}/{session}/*'."
        raise UsageError(f"the pattern '{pattern}' is not understood.", advice)
    parts = re.split(r"(\{.*?\}|\*\*|\*)", composed(pattern).replace("\\", "/"))
    rules = {"*": "[^/]*", "**": ".*"} | {f"{{{name}}}": f"(?P<{name}>[^/]+?)" for name in fields}
    return re.compile("".join(rules.get(part, re.escape(part)) for part in parts), re.IGNORECASE)


def _with_fields(utterance: Utterance, matcher: re.Pattern[str]) -> Utterance:
    name, suffix = utterance.recording.name, os.path.splitext(utterance.recording.source)[1]
    if not (match := matcher.fullmatch(name) or matcher.fullmatch(name + suffix)):
        raise InputError(f"{name} does not fit the pattern.", "Move or rename the file, or change --pattern.")
    fields = match.groupdict()
    return replace(
        utterance,
        speaker=fields.get("speaker", utterance.speaker),
        session=fields.get("session", utterance.session),
        text=fields["text"].replace("_", " ") if "text" in fields else utterance.text,
    )
