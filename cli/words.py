"""`voxgauge words`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from voxgauge.cli import options as o
from voxgauge.cli.word_lists import protecting, with_word_list

app = o.group("Recognise isolated words of any language, from a few examples of each.")

Method = StrEnum("Method", "auto dtw hmm")


@app.command()
def train(
    source: o.Inputs,
    out: Annotated[Path, typer.Argument(metavar="MODEL", help="The folder for the model.")],
    add: Annotated[bool, typer.Option("--add", help="Keep the examples that MODEL already has.")] = False,
    method: Annotated[
        Method | None, typer.Option(help="By default auto: the best on these examples, in cross-validation.")
    ] = None,
    filterbank: o.Filterbank = None,
    text: o.Text = None,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Learn words from one sub-folder for each, or from transcripts."""
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.words.examples import with_words
    from voxgauge.words.model import load_word_model, save_word_model
    from voxgauge.words.training import check_nothing_is_lost, train_words

    o.check_model_folder(out, overwrite)
    corpus = load_corpus(source, text=text, tier=tier, pattern=pattern, run_commands=run_commands)
    trained = train_words(
        with_words(corpus, source),
        method=method,
        add_to=load_word_model(out) if add else None,
        filterbank=o.open_filterbank(filterbank),
        jobs=jobs,
    )
    if not overwrite:
        check_nothing_is_lost(out, trained.model)
    save_word_model(trained.model, out, overwrite=overwrite)
    o.finish_writing(out, trained.failures, overwrite)


@app.command()
def recognize(
    source: o.Inputs,
    model: Annotated[str, o.model_option("From 'words train' or 'adapt', or any phone model.")],
    out: o.Out = None,
    threshold: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="Under this confidence, a word is unknown. Default: the model's."),
    ] = None,
    word_list: Annotated[
        Path | None, typer.Option("--list", metavar="TABLE", help="The words that a phone model chooses from.")
    ] = None,
    lexicon: o.LexiconFile = None,
    tier: o.Segments = None,
    pattern: o.Pattern = None,
    share: o.Share = False,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    shard: o.Shard = "1/1",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Say which word each recording holds, or that it is unknown."""

    from voxgauge.model import Model
    from voxgauge.reports.outputs import Outputs, write_results
    from voxgauge.words.recognition import COLUMNS, load_recogniser, recognize_words

    loaded, listed = load_recogniser(model, lexicon=lexicon), str(word_list or "")
    if isinstance(loaded, Model):
        loaded, text = with_word_list(loaded, word_list, None)
        listed = text or ""
    corpus = o.load_recordings(source, tier, pattern, run_commands)
    corpus = o.sharded(protecting(corpus, word_list), shard)
    outcomes = recognize_words(corpus, loaded, words=listed.splitlines(), threshold=threshold, jobs=jobs)
    o.finish(write_results(outcomes, COLUMNS, corpus, Outputs(out or (), overwrite, share, "words")))


@app.command()
def evaluate(
    source: o.Inputs,
    out: o.TableOut = None,
    test: Annotated[Path | None, typer.Option(metavar="INPUT", help="Test on these, and train on INPUT.")] = None,
    same_speaker: Annotated[
        bool, typer.Option("--same-speaker", help="Test each speaker on their own examples, and not on others'.")
    ] = False,
    filterbank: o.Filterbank = None,
    plot: o.Plot = None,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Each method's accuracy against the examples of a word, its confusions, and its rejection of other words."""
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.metrics.isolated_words import COLUMNS, evaluate_words, figure_rows
    from voxgauge.words.examples import with_words

    corpus = load_corpus(source, tier=tier, pattern=pattern, run_commands=run_commands)
    tests = load_corpus(test, tier=tier, pattern=pattern, run_commands=run_commands) if test else None
    evaluation = evaluate_words(
        with_words(corpus, source),
        tests,
        same_speaker=same_speaker,
        filterbank=o.open_filterbank(filterbank),
        jobs=jobs,
    )
    inputs = corpus.files | (tests.files if tests else set())
    o.write_figures(COLUMNS, figure_rows(evaluation), out, overwrite, inputs, evaluation.failures)
    if plot is not None:
        from voxgauge.reports.words_plot import plot_words

        plot_words(evaluation, plot, overwrite=overwrite)
    o.finish(evaluation.failures)
