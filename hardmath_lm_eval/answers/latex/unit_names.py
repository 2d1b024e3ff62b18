"""The spellings of units, and the kind of quantity that each unit measures."""

from . import si

_KINDS = {
    "length": {
        "mm": "mm millimeter millimetre",
        "cm": "cm centimeter centimetre",
        "m": "meter metre",
        "km": "km kilometer kilometre",
        "inch": "in inch inches",
        "foot": "ft foot feet",
        "yard": "yd yard",
        "mile": "mi mile",
        "unit": "unit",
    },
    "time": {
        "second": "sec second",
        "minute": "min minute",
        "hour": "hr hour",
        "day": "day",
        "week": "week",
        "month": "month",
        "year": "yr year",
    },
    "mass": {
        "mg": "mg milligram",
        "gram": "gram",
        "kg": "kg kilogram",
        "ounce": "oz ounce",
        "pound": "lb pound",
        "ton": "ton",
    },
    "volume": {
        "ml": "ml milliliter millilitre",
        "liter": "liter litre",
        "gallon": "gal gallon",
        "quart": "quart",
        "pint": "pint",
        "cup": "cup",
    },
    "money": {"dollar": "dollar usd", "cent": "cent", "euro": "euro", "yuan": "yuan"},
    "angle": {"degree": "degree", "radian": "rad radian"},
    "temperature": {"C": "celsius", "F": "fahrenheit"},
    "share": {"percent": ""},
    "speed": {"mile per hour": "mph", "km per hour": "kph"},
}
UNITS = {
    spelling + plural: unit
    for units in _KINDS.values()
    for unit, spellings in units.items()
    for spelling in spellings.split()
    for plural in (("", "s") if len(spelling) > 2 or spelling in ("lb", "hr") else ("",))
}
# Units of our own table keep their short name; the rest of SI is known by its long one.
UNITS = (
    {
        spelling + plural: UNITS.get(unit, unit)
        for unit in si.KINDS
        for spelling in (
            unit,
            unit.replace("meter", "metre").replace("liter", "litre"),
            unit.replace("oohm", "ohm"),
        )
        for plural in ("", "s")
        if unit not in ("bar", "gray", "bit", "mole") or plural
    }
    | {"mole": "mole", "bit": "bit", "bar": "bar"}
    | UNITS
)
UNIT_LETTERS = {"m": "m", "s": "second", "h": "hour", "g": "gram", "L": "liter", "C": "C", "F": "F"}
KIND_OF = si.KINDS | {unit: kind for kind, units in _KINDS.items() for unit in units}
