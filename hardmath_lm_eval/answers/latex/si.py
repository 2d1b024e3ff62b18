"""SI units with their prefixes, and how the symbols after a value are told from variables."""

import re
from collections.abc import Callable

_PREFIXES = dict(
    zip(
        "P T G M k h d c m µ n p f".split(),
        "peta tera giga mega kilo hecto deci centi milli micro nano pico femto".split(),
        strict=True,
    )
)
# A symbol, its name, and the kind of quantity that it measures.
_BASES = [
    row.split()
    for row in """m meter length, s second time, g gram mass, L liter volume, A ampere current, K kelvin
    temperature,
        mol mole amount, cd candela luminosity, Hz hertz frequency, N newton force, Pa pascal pressure, J
        joule energy,
        eV electronvolt energy, Wh watthour energy, cal calorie energy, W watt power, C coulomb charge, V
        volt voltage,
        F farad capacitance, Ω ohm resistance, S siemens conductance, Wb weber flux, T tesla field, H henry
        inductance,
        lm lumen light, lx lux illuminance, Bq becquerel activity, Gy gray dose, Sv sievert dose, B byte data,
        bit bit data, bar bar pressure, M molar concentration""".split(",")
]
KINDS = {prefix + name: kind for _, name, kind in _BASES for prefix in ("", *_PREFIXES.values())} | {
    "atmosphere": "pressure",
    "decibel": "level",
    **dict.fromkeys(("angstrom", "parsec", "kiloparsec", "megaparsec"), "length"),
    **dict.fromkeys(("arcsecond", "arcminute"), "angle"),
    **dict.fromkeys(("astronomicalunit", "lightyear", "solarradius"), "length"),
    **dict.fromkeys(("megayear", "gigayear"), "time"),
    **dict.fromkeys(("dalton", "solarmass"), "mass"),
    **dict.fromkeys(("torr", "psi"), "pressure"),
    "solarluminosity": "power",
    "erg": "energy",
    "dyne": "force",
}
SYMBOLS = (
    {
        sign + symbol: prefix + name
        for symbol, name, _ in _BASES
        for sign, prefix in _PREFIXES.items()
        if sign not in "hd"
    }
    | {symbol: name for symbol, name, _ in _BASES}
    | {
        "dm": "decimeter",
        "dL": "deciliter",
        "hPa": "hectopascal",
        "dB": "decibel",
        "KB": "kilobyte",
        "atm": "atmosphere",
    }
    | {"ml": "milliliter", "h": "hour", "min": "minute", "rad": "radian"}
    | {"Å": "angstrom", "pc": "parsec", "kpc": "kiloparsec", "Mpc": "megaparsec", "erg": "erg", "dyn": "dyne"}
    | {"arcsec": "arcsecond", "arcmin": "arcminute", "yr": "year", "hr": "hour", "ft": "foot", "lb": "pound"}
    | {"AU": "astronomicalunit", "ly": "lightyear", "Myr": "megayear", "Gyr": "gigayear", "amu": "dalton"}
    | {"Msun": "solarmass", "Rsun": "solarradius", "Lsun": "solarluminosity", "Torr": "torr"}
)
del SYMBOLS["Ms"], SYMBOLS["pm"]  # a title and a time of day far more often

_STYLE = re.compile(r"\\(?:text|mathrm|textrm|operatorname|mbox|rm)\b|[{}$]")
_SPACING = re.compile(r"\\[,;:! ]|\\cdot|[·⋅*~]")
_VALUE_END = re.compile(
    r"(?:\d|\\pi|[})\]⁰¹²³⁴-⁹])(?=[\s~$]|\\[,;: ]|\\(?:text|mathrm|rm|mu|Omega|AA)|[A-Za-zµμΩΩÅ])"
)
_FRACTION = re.compile(r"\\[dt]?frac\{((?:[^{}]|\{[^{}]*\})*)\}(?=\{)")
_FACTOR = re.compile(r"\s*(/)?[\s(]*([A-Za-zµΩÅ]+)(?:\s?\^\s?(-?\d))?[\s)]*")
_SUPERSCRIPTS = str.maketrans({"²": "^2", "³": "^3", "⁻": "^-", "¹": "^1", "μ": "µ", "\u2126": "Ω"})
_LONGEST = 80  # characters of a unit, with its markup


def in_words(tail: str) -> list[str] | None:
    """The words for the symbols, as "meter per second ^2"; None unless all are units."""
    if "\\text" in tail or "\\mathrm" in tail:
        tail = _FRACTION.sub(r"\1/", tail)
    tail = re.sub(r"\\AA|\\mathring\{A\}|\u212b", "Å", tail)
    plain = (
        re.sub(r"\\mu\s*(?:\\,)?", "µ", _STYLE.sub("", tail)).replace(r"\Omega", "Ω").translate(_SUPERSCRIPTS)
    )
    plain = re.sub(r"(?<=[MRL])_ ?(?:\\odot|⊙|sun)", "sun", plain)
    plain = re.sub("light[- ]years?", "ly", plain).replace("ft-lb", "ft lb").replace("lb-ft", "ft lb")
    plain = re.sub("µ +", "µ", re.sub(r"([kMm])(?:\\,| )+Ω", r"\1Ω", plain))
    plain, at = _SPACING.sub(" ", plain).replace("^-^", "^-").strip(" ."), 0
    above: list[str] = []
    below: list[str] = []
    while at < len(plain):
        factor = _FACTOR.match(plain, at)
        if not factor or factor[2] not in SYMBOLS:
            return None
        power = int(factor[3] or 1) * (-1 if "/" in plain[: factor.end()] else 1)  # J/mol K is per kelvin
        word = SYMBOLS[factor[2]]
        if abs(power) != 1:
            word += f"}}^{abs(power)}\\text{{"
        (above if power > 0 else below).append(word)
        at = factor.end()
    return [*above, *(f"per {word}" for word in below)] or None


def spelled_out(text: str, known: Callable[[], set[str]], products: frozenset[str]) -> str:
    """A value's closing symbols as words of text.

    Unless they are set as text, they could be variables: then a single letter must be among the `known`
    units, and any others must follow a space or have a capital. The `products` are never units.
    """
    for end in _VALUE_END.finditer(text, max(0, len(text) - _LONGEST)):
        value, tail = text[: end.end()], text[end.end() :]
        if (
            value.count("{") != value.count("}")
            or re.search(r"circ\s?\}?\Z", value)
            or not (words := in_words(tail))
        ):
            continue
        letters = re.sub(r"[^A-Za-z]", "", tail)
        if "\\" not in _SPACING.sub("", tail) and tail.isascii():
            if letters in products:
                return text
            is_apart = tail[0] in " ~\\$"
            if (len(letters) == 1 and not (is_apart and words[0].partition("}")[0] in known())) or (
                not is_apart and letters.islower()
            ):
                return text
        return rf"{value}\text{{ {' '.join(words)}}}"
    return text
