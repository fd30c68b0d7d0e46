"""`pv-score`."""

import functools
import os
from typing import Annotated, Any, cast

import typer
from voxgauge.cli import options as o
from voxgauge.cli.word_lists import inputs_and_list, protecting, with_word_list

from voxgauge.errors import UsageError

Arguments = Annotated[
    list[str],
    typer.Argument(
        metavar="INPUT... [TEXT]",
        help="A recording and what should be said; or audio files, a folder, a Kaldi data directory or a table.",
    ),
]


def _inputs_and_text(arguments: list[str]) -> tuple[list[str], str | None]:
    from voxgauge.corpus.folder import is_audio_name
    from voxgauge.corpus.tables import TABLE_SUFFIXES
    from voxgauge.corpus.textfile import read_text

    first, *rest = arguments
    if len(rest) == 1 and os.path.isfile(first) and rest[0].lower().endswith((".txt", ".lab")):
        return [first], read_text(rest[0])

    def is_input(argument: str) -> bool:
        if is_audio_name(argument) or argument.lower().endswith((*TABLE_SUFFIXES, ".txt", ".lab", ".textgrid")):
            return True
        # After a recording, a plain word is its text even if a folder has that name.
        plain_word = os.path.isfile(first) and argument.isalpha()
        is_ipa = os.path.isfile(first) and argument.count("/") == 2 and argument[0] == argument[-1] == "/"
        return not plain_word and (
            os.path.exists(argument) or ("/" in argument and " " not in argument and not is_ipa)
        )

    count = next((index for index, argument in enumerate(rest, 1) if not is_input(argument)), len(arguments))
    return arguments[:count], " ".join(arguments[count:]) if arguments[count:] else None


def score(
    arguments: Arguments,
    out: o.Out = None,
    model: o.ModelName = "english",
    encoder: o.EncoderFolder = None,
    word_list: o.WordList = None,
    attempt: o.Attempt = None,
    lexicon: o.LexiconFile = None,
    accent: o.Accent = None,
    text: o.Text = None,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
    speaker: o.Speaker = None,
    share: o.Share = False,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    shard: o.Shard = "1/1",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Score how each expected phone was pronounced, from 0 (wrong) to 1 (right).

    \b
      pv-score ana.m4a "the rabbit is red"
      pv-score session.m4a words.xlsx
      pv-score class3/ --out scores.tsv --out report.html
      pv-score class3.xlsx --speaker Ana --out ana.html
    """
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.model import load_model
    from voxgauge.pronunciation.records import COLUMNS
    from voxgauge.pronunciation.scoring import score_corpus
    from voxgauge.pronunciation.sessions import of_speaker
    from voxgauge.reports.outputs import Outputs, write_results

    source, said = (arguments, text) if text is not None else _inputs_and_text(arguments)
    if said is not None and not said.strip():
        raise UsageError(
            "the text is empty.", 'Type what should be said, as in: pv-score ana.m4a "the rabbit is red"'
        )
    inputs, word_list = inputs_and_list(source, word_list) if said is None else (source, word_list)
    loaded, said = with_word_list(
        load_model(model, lexicon=lexicon, accent=accent, encoder=encoder), word_list, said
    )
    corpus = load_corpus(inputs, text=said, tier=tier, pattern=pattern, run_commands=run_commands)
    own_page = None
    if speaker is not None:
        from voxgauge.reports.page import page

        # A row that could not be loaded may be another speaker's, so this one's page does not name it.
        others = corpus.failures if any(utterance.speaker for utterance in corpus.utterances) else ()
        corpus, own_page = of_speaker(corpus, speaker), functools.partial(page, share=share, unlisted=others)
    corpus = o.sharded(protecting(corpus, word_list), shard)
    outcomes = score_corpus(corpus, loaded, attempt=cast(Any, attempt), jobs=jobs)
    outputs = Outputs(out or (), overwrite, share, page=own_page)
    o.finish(write_results(outcomes, (*COLUMNS, *loaded.grades), corpus, outputs))
