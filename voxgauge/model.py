"""A phone model: a language, and emissions for each band of frequencies."""

import os
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from voxgauge.acoustic.emissions import Emissions, Topology
from voxgauge.acoustic.gmm import GaussianMixtures
from voxgauge.acoustic.network import Network
from voxgauge.acoustic.neural import NeuralEmissions
from voxgauge.acoustic.projection import Projection
from voxgauge.acoustic.scoring_heads import ScoringHeads
from voxgauge.acoustic.sgmm import SubspaceMixtures
from voxgauge.arrays import Floats
from voxgauge.corpus.audio import Audio
from voxgauge.corpus.language import Language
from voxgauge.corpus.letter_to_sound import LetterToSound
from voxgauge.corpus.lexicon import Lexicon
from voxgauge.corpus.transcript import check_language
from voxgauge.errors import UsageError
from voxgauge.features.bandwidth import bandwidth
from voxgauge.features.encoded import Encoded
from voxgauge.features.encoder import FOLDER_VARIABLE
from voxgauge.features.frontend import describe, learned_arrays, restore
from voxgauge.model_folder import BUNDLED, arrays_of, opened_model, write_model

FORMAT_VERSION = 3

_EMISSIONS: dict[str, Any] = {"gmm": GaussianMixtures, "sgmm": SubspaceMixtures, "neural": NeuralEmissions}


@dataclass(frozen=True, eq=False)
class Band:
    """Everything that was trained on one front end. A model may hold a second, for telephone-band audio."""

    emissions: Emissions
    log_bigram: Floats
    scorer: Network | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    heads: ScoringHeads | None = None
    """On an encoder, these take the scorer's place."""


@dataclass(frozen=True, eq=False)
class Model:
    language: Language
    bands: tuple[Band, ...]
    """Widest first."""

    def band_for(self, audio: Audio) -> Band:
        """Return the widest band that the recording fills, or else the narrowest."""
        reach = bandwidth(audio) if len(self.bands) > 1 else 0.0
        return next(
            (band for band in self.bands if band.emissions.front_end.max_frequency <= reach), self.bands[-1]
        )

    @property
    def grades(self) -> tuple[str, ...]:
        """The names of its scores for whole words and utterances, if it gives any."""
        return tuple({name: None for band in self.bands if band.heads for name in band.heads.grades})

    def with_bands_of(self, other: "Model") -> "Model":
        if other.language.phones != self.language.phones:
            raise UsageError("the two models have different phones.", "Train both with the same lexicon.")
        by_reach = {band.emissions.front_end.max_frequency: band for band in (*self.bands, *other.bands)}
        return replace(self, bands=tuple(by_reach[reach] for reach in sorted(by_reach, reverse=True)))


def mixtures_of(band: Band) -> GaussianMixtures:
    if not isinstance(band.emissions, GaussianMixtures):
        raise UsageError("this needs a model of Gaussian mixtures.", "Give one from 'train mono' or 'train tri'.")
    return band.emissions


def load_model(
    name: str | Path = "english",
    *,
    lexicon: str | Path | None = None,
    accent: str | None = None,
    encoder: str | Path | None = None,
) -> Model:
    """Load a bundled model by its name, or any model by its folder. `lexicon` overrides its pronunciations.

    `encoder`, or else VOXGAUGE_ENCODER, is a folder to read a neural model's encoder from, in place of the hub.
    """
    with opened_model(name, "phones", FORMAT_VERSION) as stored:
        model = _read(*stored)
    if encoder and not any(isinstance(band.emissions.front_end, Encoded) for band in model.bands):
        raise UsageError(
            f"the model {name} has no encoder.", "Add --model english-neural, or leave --encoder out."
        )
    if folder := encoder or os.environ.get(FOLDER_VARIABLE):
        model = replace(
            model, bands=tuple(_with_encoder_in(os.path.abspath(folder), band) for band in model.bands)
        )
    for front_end in (band.emissions.front_end for band in model.bands):
        if isinstance(front_end, Encoded):  # now, so that a missing encoder stops a batch before it begins
            front_end.encoder.open()
    language = model.language if lexicon is None else model.language.with_lexicon(lexicon)
    return replace(model, language=language if accent is None else language.with_accent(accent))


def _with_encoder_in(folder: str, band: Band) -> Band:
    emissions = band.emissions
    if not (isinstance(emissions, NeuralEmissions) and isinstance(front_end := emissions.front_end, Encoded)):
        return band
    front_end = replace(front_end, encoder=replace(front_end.encoder, folder=folder))
    return replace(band, emissions=replace(emissions, front_end=front_end))


def load_language(source: str | Path, *, code: str | None = None) -> Language:
    """Build a language from a lexicon file, or take a model's. `code` names its number rules, such as `en`."""
    if code is not None:
        check_language(code)
    if Path(source).is_file():
        return replace(Language.from_lexicon(source), code=code)
    if not any((folder / "model.json").is_file() for folder in (Path(source), BUNDLED / source)):
        raise UsageError(f"{source} is neither a lexicon file nor a model.", "Check the path.")
    language = load_model(source).language
    return replace(language, code=code or language.code)


def _read(description: dict[str, Any], file: h5py.File) -> Model:
    stored, phones = arrays_of(file["language"]), tuple(description["phones"])
    letter_to_sound = LetterToSound(
        tuple(stored["graphones"].tobytes().decode().split("\n")), stored["graphone_text"]
    )
    language = Language(phones, Lexicon(stored["lexicon"].tobytes()), letter_to_sound, description["language"])
    bands = []
    for index, band in enumerate(description["bands"]):
        group = file[f"band{index}"]
        topology, log_bigram = Topology(**arrays_of(group["topology"])), group["log_bigram"][()]
        if len(topology.states) != len(phones) or log_bigram.shape != (len(phones),) * 2:
            raise ValueError("its phones do not match its parameters")
        kind, parameters = _EMISSIONS[band["emissions"]], dict[str, Any](arrays_of(group["emissions"]))
        if "projection" in group:
            parameters["projection"] = Projection(group["projection/matrix"][()], group["projection/splice"][()])
        front_end = restore(band["front_end"], group.get("front_end", {}))
        projection = parameters.get("projection")
        if projection and not projection.splice and len(projection.matrix) != front_end.dimension + 1:
            raise ValueError("its projection does not fit its front end")
        emissions = getattr(kind, "from_arrays", kind)(front_end, topology, **parameters)
        scorer = Network.from_arrays(arrays_of(group["scorer"])) if "scorer" in group else None
        heads = None
        if "heads" in group:
            members = {name: arrays_of(member) for name, member in group["heads"].items()}
            heads = ScoringHeads.from_arrays(members, tuple(band["grades"]))
        bands.append(Band(emissions, log_bigram, scorer, band["settings"], heads))
    if not bands:
        raise ValueError("it has no band")
    return Model(language, tuple(bands))


def save_model(model: Model, folder: str | Path, *, overwrite: bool = False) -> None:
    language = model.language
    lexicon = Lexicon.of(language.pronunciations) if language.overrides else language.lexicon
    groups: dict[str, dict[str, np.ndarray]] = {
        "language": {
            "lexicon": np.frombuffer(lexicon.lines, np.uint8),
            "graphones": np.frombuffer("\n".join(language.letter_to_sound.graphones).encode(), np.uint8),
            "graphone_text": language.letter_to_sound.text.astype(np.uint16),
        }
    }
    bands: list[dict[str, Any]] = []
    for index, band in enumerate(model.bands):
        emissions = band.emissions
        groups[f"band{index}"] = {"log_bigram": band.log_bigram}
        groups[f"band{index}/topology"] = {k: v for k, v in asdict(emissions.topology).items() if v is not None}
        groups[f"band{index}/projection"] = emissions.projection.arrays() if emissions.projection else {}
        groups[f"band{index}/front_end"] = learned_arrays(emissions.front_end)
        groups[f"band{index}/emissions"] = emissions.arrays()
        groups[f"band{index}/scorer"] = band.scorer.arrays() if band.scorer else {}
        kind = next(name for name, kind in _EMISSIONS.items() if type(emissions) is kind)
        bands.append({"emissions": kind, "front_end": describe(emissions.front_end), "settings": band.settings})
        if band.heads:
            groups |= {f"band{index}/heads/{name}": arrays for name, arrays in band.heads.arrays().items()}
            bands[-1]["grades"] = band.heads.grades
    description = {"language": language.code, "phones": language.phones, "bands": bands}
    write_model(folder, "phones", FORMAT_VERSION, description, groups, overwrite=overwrite)
