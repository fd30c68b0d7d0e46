"""A whole study in one call: from recordings or measures and their labels, to figures and a model."""

import os
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from voxgauge.corpus.folder import list_some
from voxgauge.corpus.tables import TABLE_SUFFIXES
from voxgauge.errors import UsageError
from voxgauge.features.layers import Layers
from voxgauge.features.mfcc import Mfcc
from voxgauge.features.tensorgram import Tensorgram
from voxgauge.jobs.spread import on_cluster
from voxgauge.measures.sets import set_names
from voxgauge.measures.wavrx import WAVRX, WavRxSet
from voxgauge.networks.design import CRNN, KINDS, MASKED_CRNN, SLIM, Heard, need_torch
from voxgauge.screening.evaluation import System, baselines_of, hold_out, repeats_of, systems_of
from voxgauge.screening.findings import Findings, findings_of
from voxgauge.screening.labels import Labels
from voxgauge.screening.model import ScreeningModel, trained_model
from voxgauge.screening.neural import HEARD_SECONDS, NeuralSystem, cached
from voxgauge.screening.samples import CHANNEL, Samples, is_measures_table, load_samples
from voxgauge.screening.study import Study, build_study

Source = str | Path
SVM = "svm"


@dataclass(frozen=True, kw_only=True)
class Options:
    """Those of `voxgauge screen evaluate`."""

    sets: str | Sequence[str] = ()
    models: str | Sequence[str] = ()
    label_column: str = "label"
    positive: str | None = None
    one_per_person: bool = False
    metadata: Sequence[str] = ()
    fusion: str = "kernel"
    compare: bool = False
    each: bool = False
    by: str | None = None
    across: str | None = None
    test: Source | None = None
    test_labels: Source | None = None
    changed: Source | None = None
    shuffle: bool = False
    filterbank: Mfcc | None = None
    encoder: Source | None = None
    layers: Sequence[int] = ()
    epochs: int | None = None
    seed: int = 0
    cache: Source | None = None
    pattern: str | None = None
    run_commands: bool = False
    jobs: int = 0

    def kinds(self) -> tuple[str, ...]:
        """The models to try, the main one first. Sets of measures imply the SVM."""
        names = set_names(self.models)
        if wrong := [name for name in names if name not in (SVM, *KINDS)]:
            raise UsageError(f"'{wrong[0]}' is not a kind of model.", f"Choose from: {', '.join((SVM, *KINDS))}.")
        return tuple(dict.fromkeys([*names, *[SVM] * (not names or bool(self.sets))]))


class Screened(NamedTuple):
    study: Study
    findings: Findings
    files: frozenset[str]


def screen(source: Source, labels: Source | None = None, **options: Any) -> Screened:
    """Cross-validate, beside the baselines. The keywords are the options of `voxgauge screen evaluate`."""
    with _screening(source, labels, Options(**options)) as (screened, _, _):
        return screened


def train_screening(
    source: Source, labels: Source | None = None, **options: Any
) -> tuple[ScreeningModel, Screened]:
    """Cross-validate one model as `screen` does, and then train it on everything."""
    if len((given := Options(**options)).kinds()) > 1:
        raise UsageError("only one model is trained at a time.", "Give one --model, or else --set.")
    with _screening(source, labels, given) as (screened, system, layers):
        model = trained_model(screened.study, system, screened.findings.statements[0], given.jobs)
        return replace(
            model, filterbank=given.filterbank, layers=layers if WAVRX in model.sets else None
        ), screened


@contextmanager
def _screening(
    source: Source, labels: Source | None, given: Options
) -> Iterator[tuple[Screened, System | NeuralSystem, Layers | None]]:
    """Yield the results, the main system and the encoder's layers, while the cache is there."""
    if given.test is not None and (given.across or given.changed):
        raise UsageError("--test goes with neither --across nor --changed.", "Give one of them.")
    kinds, names = given.kinds(), set_names(given.sets)
    networks, layers = [kind for kind in kinds if kind != SVM], _layers_for(source, given)
    wavrx = {WAVRX: WavRxSet.untrained(layers)} if layers and WAVRX in names else {}

    def samples_of(own: Source, sets: Sequence[str], pattern: str | None) -> Samples:
        if networks and is_measures_table(own):
            raise UsageError(
                f"{networks[0]} listens to recordings, and {own} holds measures.", "Give the recordings."
            )
        return load_samples(
            own,
            sets,
            made=wavrx,
            filterbank=given.filterbank,
            pattern=pattern,
            run_commands=given.run_commands,
            jobs=given.jobs,
        )

    others = [name for name in (given.by, given.across) if name]
    corpora = [(source, labels), *([(given.test, given.test_labels)] if given.test is not None else [])]
    tables = [_labels_for(own, table, given.label_column, [*others, *given.metadata]) for own, table in corpora]
    parts = [samples_of(own, names if SVM in kinds else [CHANNEL], given.pattern) for own, _ in corpora]
    study = build_study(
        list(zip(parts, tables)),
        given.label_column,
        others=others,
        metadata=given.metadata,
        positive=given.positive,
        one_per_person=given.one_per_person,
    )
    study = study.shuffled(given.seed) if given.shuffle else study
    if given.across:  # a model cannot learn a site that it has never seen, so that is no baseline
        kept = {name: x for name, x in study.metadata.items() if x != tables[0].headings[given.across]}
        study = replace(study, metadata=kept)
    tested = study
    if given.changed is not None:
        changed = Path(given.changed, "data") if Path(given.changed, "data/wav.scp").is_file() else given.changed
        tested = _as_changed(study, samples_of(changed, list(study.sets), None), changed)
    if SLIM in kinds and len(study.classes) != 2:
        raise UsageError("slim needs two labels: real and synthetic.", "Give all synthetic speech one label.")
    repeats = repeats_of(study, given.across, given.seed)[: 1 if networks else None]
    # A cluster's nodes do not share the temporary folder.
    with tempfile.TemporaryDirectory(prefix=".voxgauge-", dir="." if on_cluster() else None) as scratch:
        systems, cache = list[System | NeuralSystem](), Path(given.cache or scratch).resolve()
        place = f"frames-{zlib.crc32(os.fsencode(os.path.abspath(source))):08x}"
        for kind in kinds:
            if kind == SVM:
                systems += systems_of(study, tested, given.fusion, compare=given.compare, each=given.each)
                continue
            front_end: Heard = layers if layers and kind not in (CRNN, MASKED_CRNN) else Tensorgram()
            trained = cached(study, front_end, cache / place / "study", given.jobs)
            heard = (
                trained if tested is study else cached(tested, front_end, cache / place / "changed", given.jobs)
            )
            systems.append(NeuralSystem(kind, front_end, trained, heard, cache, given.epochs, given.seed))
        results = hold_out(study, [*systems, *baselines_of(study)], repeats, jobs=given.jobs)
        findings = findings_of(study, results, by=given.by or given.across)
        if networks and (long := [x.utterance.name for x in study.samples if x.seconds > HEARD_SECONDS]):
            findings.statements.append(
                f"Cut short: networks heard only the first {HEARD_SECONDS} s of {list_some(long)}."
            )
        files = frozenset(
            [*(str(table.path) for table in tables), *(file for part in parts for file in part.files)]
        )
        yield Screened(study, findings, files), systems[0], layers


def _layers_for(source: Source, given: Options) -> Layers | None:
    """Open the encoder if one is needed: now, so that what is missing stops a study before it begins."""
    networks = [kind for kind in given.kinds() if kind != SVM]
    users = [*networks, *[WAVRX] * (WAVRX in set_names(given.sets) and not is_measures_table(source))]
    if users:
        need_torch(users[0])
    if given.epochs is not None and (given.epochs < 1 or not networks):
        raise UsageError("--epochs is a network's number of passes.", "Give 1 or more, and a network as --model.")
    if SVM not in given.kinds() and (given.each or given.compare or given.filterbank or given.fusion != "kernel"):
        raise UsageError("--fusion, --each, --compare and --filterbank are for sets of measures.", "Add --set.")
    if not set(users) - {CRNN, MASKED_CRNN}:
        if given.encoder or given.layers:
            raise UsageError(
                "nothing here has an encoder.", "Add --model wavrx, or leave out --encoder and --layer."
            )
        return None
    layers = Layers.of(given.encoder, given.layers)
    if SLIM in networks and layers.shape[0] < 2:
        raise UsageError("slim needs an early layer and a late one.", "Give --layer twice or more.")
    return layers


def _labels_for(source: Source, labels: Source | None, label: str, others: Sequence[str]) -> Labels:
    if labels is None and Path(source).suffix.lower() not in (*TABLE_SUFFIXES, ".json"):
        raise UsageError(
            f"{source} holds no labels.", "Give a table of files and labels, as INPUT or with --labels."
        )
    return Labels(labels or source, label, others)


def _as_changed(study: Study, copies: Samples, source: Source) -> Study:
    found = {sample.utterance.name: sample for sample in copies.rows}
    if copies.sets != study.sets or not found.keys() >= set(study.names):
        raise UsageError(
            f"{source} lacks some of the study's recordings or measures.", "Make it from the same INPUT."
        )
    rows = [found[name] for name in study.names]
    return replace(study, values=np.array([x.values for x in rows]), samples=rows)
