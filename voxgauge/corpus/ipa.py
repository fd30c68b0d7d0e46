"""IPA as clinicians write it, to and from a model's phones."""

import re
import unicodedata
from collections.abc import Sequence

from voxgauge.errors import InputError

# The first symbol is the one that is written. The others are read as the same phone.
_ARPABET = {
    "AA": "ɑ ɒ", "AE": "æ a", "AH": "ʌ ə ɐ", "AO": "ɔ", "AW": "aʊ æʊ", "AY": "aɪ ɑɪ", "EH": "ɛ e",
    "ER": "ɝ ɚ ɜɹ ɜr ɜ", "EY": "eɪ", "IH": "ɪ", "IY": "i", "OW": "oʊ əʊ o", "OY": "ɔɪ", "UH": "ʊ", "UW": "u",
    "CH": "tʃ ʧ", "DH": "ð", "G": "ɡ g", "HH": "h", "JH": "dʒ ʤ", "L": "l ɫ", "NG": "ŋ", "R": "ɹ r", "SH": "ʃ",
    "T": "t ɾ", "TH": "θ", "Y": "j", "ZH": "ʒ", **{letter: letter.lower() for letter in "BDFKMNPSVWZ"},
}  # fmt: skip
_VOWELS = "aeiouyæɐɑɒɔəɘɚɛɜɝɞɤɨɪøœɵɶʉʊʌʏɯ"
_BREAKS = "ˈˌ'./[]"
_SYLLABIC = re.compile("(.)[\u0329\u030d]")
_DETAIL = re.compile("[ːˑ:ʰ\u0361\u035c]")


def to_ipa(phone: str) -> str:
    """Any phone that is not ARPAbet stays as it is."""
    return _ARPABET[phone].split()[0] if phone in _ARPABET else phone


def is_vowel(phone: str) -> bool:
    return unicodedata.normalize("NFD", to_ipa(phone).lower())[:1] in _VOWELS


def read_ipa(text: str, phones: Sequence[str]) -> list[str]:
    """Split a word into these phones, longest first. Length and aspiration count only if the phones have them."""
    symbols = {symbol: phone for phone in phones for symbol in _ARPABET.get(phone, phone).split()}
    pattern = "|".join([*map(re.escape, sorted(symbols, key=len, reverse=True)), "."])
    rest = unicodedata.normalize("NFC", text)
    if "ə" in symbols and not any(map(_SYLLABIC.search, symbols)):
        rest = _SYLLABIC.sub(r"ə\1", rest)
    if not any(map(_DETAIL.search, symbols)):
        rest = _DETAIL.sub("", rest)
    found = [
        symbol
        for symbol in re.findall(pattern, rest)
        if symbol in symbols or not (symbol in _BREAKS or _DETAIL.match(symbol))
    ]
    if unknown := [symbol for symbol in found if symbol not in symbols] or ([] if found else [text]):
        known = " ".join(map(to_ipa, phones))
        raise InputError(f"the model has no phone '{unknown[0]}', in {text}.", f"Its phones are: {known}.")
    return [symbols[symbol] for symbol in found]
