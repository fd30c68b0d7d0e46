"""A word for each English sound, for readers who do not know ARPAbet."""

from collections.abc import Sequence

_ENGLISH = {
    "AA": "father", "AE": "cat", "AH": "cup", "AO": "saw", "AW": "cow", "AY": "my", "B": "bee", "CH": "chair",
    "D": "dog", "DH": "this", "EH": "bed", "ER": "bird", "EY": "day", "F": "fish", "G": "go", "HH": "hat",
    "IH": "sit", "IY": "see", "JH": "jump", "K": "key", "L": "leg", "M": "moon", "N": "no", "NG": "sing",
    "OW": "boat", "OY": "boy", "P": "pen", "R": "red", "S": "sun", "SH": "ship", "T": "top", "TH": "three",
    "UH": "book", "UW": "food", "V": "van", "W": "wet", "Y": "yes", "Z": "zoo", "ZH": "measure",
}  # fmt: skip


def example_words(inventory: Sequence[str]) -> dict[str, str]:
    """There are none for a model of other phones, though some of them may have the same names."""
    return _ENGLISH if set(inventory) == set(_ENGLISH) else {}
