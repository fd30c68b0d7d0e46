"""`voxgauge data`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from voxgauge.cli import options as o

if TYPE_CHECKING:
    from voxgauge.corpus.language import Language

log = logging.getLogger(__name__)

app = o.group("Validate, fix, split, summarise and augment a corpus.")

AgainstModel = Annotated[str | None, o.model_option("Also check the transcripts against this model's lexicon.")]


def _language(model: str | None, lexicon: Path | None) -> "Language | None":
    from voxgauge.corpus.language import Language
    from voxgauge.model import load_model

    if model:
        return load_model(model, lexicon=lexicon).language
    return Language.from_lexicon(lexicon) if lexicon else None


@app.command("summary", help="Count a corpus's speakers, hours and words, and list what is wrong with it.")
@app.command("validate", help="Read every recording and transcript, and list what is wrong.")
def validate(
    source: o.Inputs,
    out: o.TableOut = None,
    model: AgainstModel = None,
    lexicon: o.LexiconFile = None,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    shard: o.Shard = "1/1",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    from voxgauge.checking import check_corpus, summarise
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.corpus.records import apart
    from voxgauge.reports.receipts import check_own, write_receipt

    corpus = o.sharded(load_corpus(source, tier=tier, pattern=pattern, run_commands=run_commands), shard)
    if (part := corpus.part) and not overwrite:
        for target in out or ():
            check_own(target, part)
    outcomes = check_corpus(corpus, _language(model, lexicon), jobs=jobs)
    _, failures = apart(outcomes)
    # Speakers and medians do not add up, so a merged table keeps each shard's own figures.
    own = {"shard": part.index_} if part else {}
    rows = [(*row, *own.values()) for row in summarise(outcomes)]
    o.write_figures(("measure", "value", *own), rows, out, overwrite, corpus.files, failures)
    if part:
        for target in out or ():
            write_receipt(target, part, [(part.index_, len(rows))], failures)
    o.finish(failures)


@app.command()
def fix(
    source: o.Inputs,
    out: o.FolderOut,
    model: AgainstModel = None,
    lexicon: o.LexiconFile = None,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Write the usable utterances of one or more inputs as a sorted Kaldi data directory, and list the rest."""
    from voxgauge.checking import check_corpus
    from voxgauge.corpus.datadir import write_data_directory
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.corpus.ownership import check_folder_replaceable
    from voxgauge.corpus.records import apart

    corpus = load_corpus(source, tier=tier, pattern=pattern, run_commands=run_commands)
    check_folder_replaceable(out, overwrite=overwrite, inputs=corpus.files)
    kept, failures = apart(check_corpus(corpus, _language(model, lexicon), jobs=jobs))
    write_data_directory([checked.utterance for checked in kept], out, overwrite=overwrite)
    o.finish_writing(out, failures, overwrite, f"Wrote {len(kept)} utterances to %s")


@app.command()
def split(
    source: o.Inputs,
    out: o.FolderOut,
    test_share: Annotated[float, typer.Option(help="The share of speakers to hold out.")] = 0.2,
    seed: Annotated[int, typer.Option(help="Another seed draws other speakers.")] = 0,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Write DIR/train and DIR/test, two data directories that share no speaker."""
    from voxgauge.corpus.datadir import write_data_directory
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.corpus.ownership import check_folder_replaceable
    from voxgauge.corpus.preparation import split_by_speaker
    from voxgauge.reports.outputs import report_failures

    corpus = load_corpus(source, tier=tier, pattern=pattern, run_commands=run_commands)
    parts = dict(zip(("train", "test"), split_by_speaker(corpus, test_share=test_share, seed=seed)))
    for name in parts:
        check_folder_replaceable(out / name, overwrite=overwrite, inputs=corpus.files)
    for name, part in parts.items():
        write_data_directory(part.utterances, out / name, overwrite=overwrite)
        speakers = len({utterance.speaker for utterance in part.utterances})
        log.info("Wrote %d utterances of %d speakers to %s", len(part.utterances), speakers, out / name)
    report_failures(corpus.failures, [out], overwrite=overwrite)
    o.finish(corpus.failures)


@app.command()
def augment(
    source: o.Inputs,
    out: o.FolderOut,
    clean_share: Annotated[
        float, typer.Option(min=0, max=1, help="The share of utterances to leave alone.")
    ] = 0.4,
    seed: Annotated[int, typer.Option(min=0, help="Another seed makes other changes.")] = 0,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Copy a corpus to DIR/audio and DIR/data with changes of speed, room, microphone and noise, to train on."""
    from voxgauge.copying import augment_corpus
    from voxgauge.corpus.loader import load_corpus

    corpus = load_corpus(source, tier=tier, pattern=pattern, run_commands=run_commands)
    failures = augment_corpus(corpus, out, clean_share=clean_share, seed=seed, jobs=jobs, overwrite=overwrite)
    o.finish_writing(out, failures, overwrite)


@app.command()
def letters(
    source: o.Inputs,
    out: Annotated[Path, o.out_option("FILE", "The lexicon to write.")],
    units: Annotated[
        str, typer.Option(metavar="LIST", help="Spellings of one sound, and what to call them: 'ch sz rz=ż ó=u'.")
    ] = "",
    language: o.LanguageCode = None,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Write a lexicon that takes each letter for a phone, for a language whose spelling follows its sounds."""
    from voxgauge.corpus.letters import letter_lexicon
    from voxgauge.corpus.ownership import check_replaceable
    from voxgauge.reports.outputs import text_file

    corpus = o.load_transcripts(source, tier, pattern)
    if not overwrite:
        check_replaceable([out], inputs=corpus.files)
    lexicon, failures = letter_lexicon(corpus, units=units, language=language)
    with text_file(out, overwrite=overwrite) as stream:
        stream.writelines(f"{word}\t{' '.join(phones)}\n" for word, phones in lexicon.items())
    o.finish_writing(out, failures, overwrite)
