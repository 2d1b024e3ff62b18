"""Tables of notation: the many spellings of each token."""


def _spellings(table: dict[str, str]) -> dict[str, str]:
    return {spelling: token for token, text in table.items() for spelling in text.split()}


GREEK = frozenset(
    """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi rho sigma tau
    upsilon phi chi psi omega Delta Theta Lambda Xi Pi Sigma Phi Psi Omega ell hbar""".split()
)

_CIRCULAR = "sin cos tan cot sec csc".split()
INVERSES = {name: "a" + name for name in (*_CIRCULAR, *(name + "h" for name in _CIRCULAR))}

# A function's token is its name after a backslash; it may be written with or without one.
FUNCTIONS = _spellings(
    {
        **{name: name for name in (*INVERSES, *"exp ln log gcd lcm max min floor sqrt cbrt cis".split())},
        **{name: name for name in "factorial binomial det Gamma Rational".split()},
        **{name: f"{name} {name.title()}" for name in ("abs", "erf", "erfc", "erfi")},
        **{f"a{name}": f"a{name} arc{name}" for name in _CIRCULAR},
        **{f"a{name}h": f"a{name}h arc{name}h ar{name}h arg{name}h" for name in _CIRCULAR},
        "csc": "csc cosec",
        "csch": "csch cosech",
        "cot": "cot ctg",
        "atan": "atan arctan arctg",
        "ceil": "ceil ceiling",
        "tr": "trace Tr",
        "sign": "sgn",
    }
)
# These are words or products too, as in A + Bi. Without a backslash, they are functions before a bracket.
SPECIAL_FUNCTIONS = _spellings(
    {
        **{name: name for name in "Ei Si Ci li Beta Zeta lowergamma trigamma delayedstep expint".split()},
        **{f"bessel{kind}": f"bessel{kind} Bessel{kind.upper()}" for kind in "jyik"},
        **{f"airy{name.lower()}": f"{name} Airy{name} airy{name.lower()}" for name in ("Ai", "Bi")},
        "LambertW": "LambertW lambertw ProductLog",
        "polygamma": "polygamma PolyGamma digamma",
        "polylog": "polylog PolyLog Li_",
        "Gamma": "uppergamma",
        "Heaviside": "Heaviside heaviside HeavisideTheta UnitStep step",
        "sign": "sign Sign signum",
    }
)
# These letters are functions only where the dialect says so. A closing _ stands for a subscript.
LETTERED_FUNCTIONS = _spellings(
    {
        **{f"bessel{letter.lower()}": f"{letter}_" for letter in "JYIK"},
        "LambertW": "W W_",
        "expint": "E_",
        "polygamma": r"\psi \psi_ \Psi",
        "Zeta": r"\zeta",
        "lowergamma": r"\gamma",
        "Beta": r"B \beta",
        "Heaviside": r"H h u U \theta \Theta",
        "delayedstep": "u_",
        "normalcdf": r"\Phi",
    }
)

SYNONYMS = _spellings(
    {
        "*": r"\cdot \times \ast \star \cdotp \bullet",
        "/": r"\div \slash",
        "^": "**",
        "=": "== :=",
        ":": r"\colon",
        "%": r"\%",
        "_": r"\_",
        "'": r"\prime",
        "<": r"\lt",
        ">": r"\gt",
        "<=": r"\le \leq \leqslant \leqq",
        ">=": r"\ge \geq \geqslant \geqq",
        r"\ne": r"\neq \not= =/=",
        r"\approx": r"\simeq \sim \approxeq \doteq \cong",
        r"\to": r"\rightarrow \longrightarrow ->",
        r"\implies": r"\Rightarrow \Longrightarrow",
        r"\ll": "<<",
        r"\gg": ">>",
        r"\pm": "+/-",
        r"\frac": r"\dfrac \tfrac \cfrac \nicefrac \sfrac",
        r"\binom": r"\dbinom \tbinom",
        r"\dots": r"... \ldots \cdots \dotsc \dotsb \dotsm \vdots",
        r"\circ": r"\degree \textdegree",
        r"\emptyset": r"\varnothing \O",
        r"\setminus": r"\backslash \smallsetminus",
        r"\cup": r"\bigcup",
        r"\reals": r"\R \Reals",
        r"\{": r"\lbrace",
        r"\}": r"\rbrace",
        "[": r"\lbrack",
        "]": r"\rbrack",
        "|": r"\vert \| \Vert",
        r"\lvert": r"\lVert",
        r"\rvert": r"\rVert",
        r"\bar": r"\overline",
        r"\hat": r"\widehat",
        r"\epsilon": r"\varepsilon",
        r"\phi": r"\varphi",
        r"\theta": r"\vartheta",
        r"\pmod": r"\mod \bmod",
        r"\\": r"\cr \newline",
        '"or': r"\lor \vee",
        '"and': r"\land \wedge \&",
        "i": r"\imath",
        "T": r"\top \intercal",
    }
) | {"\\" + spelling.rstrip("_"): "\\" + name for spelling, name in (FUNCTIONS | SPECIAL_FUNCTIONS).items()}

# Letters that stand for a command when written without a backslash.
NAMES = (
    {spelling: "\\" + name for spelling, name in FUNCTIONS.items()}
    | {name: "\\" + name for name in GREEK if len(name) > 3}
    | _spellings(
        {
            r"\pi": "pi Pi",
            r"\infty": "infinity Infinity inf infty oo",
            r"\epsilon": "eps varepsilon",
            r"\frac": "frac",
            r"\pmod": "mod modulo",
            "%": "percent percentage pct",
            r"\circ": "degrees degree deg",
        }
    )
)

# Short runs of letters that are English, not products.
SHORT_WORDS = frozenset("or and for in as if is to of not no the per all at".split())

IGNORED = frozenset(
    r"""$ \$ \( \) \[ \] \, \; \: \! \> ~ " ` \left \right \middle \big \Big \bigg \Bigg \bigl \bigr
    \Bigl \Bigr \bigm \Bigm \biggl \biggr \Biggl \Biggr \displaystyle \textstyle \scriptstyle \limits
    \nolimits \quad \qquad \enspace \thinspace \space \bf \rm \it \large \Large \LARGE \huge \Huge \small
    \hline \nonumber \notag \textdollar \euro \pounds \yen \par""".split()
)

# Commands whose braces only style their content. In the first kind, letters spell words.
TEXT_STYLES = frozenset(
    r"""\text \textbf \textit \textrm \textnormal \texttt \textsf \textup \mbox \hbox \mathrm
    \operatorname \emph""".split()
)
MATH_STYLES = frozenset(
    r"""\mathbf \mathit \mathsf \mathtt \mathcal \boldsymbol \bm \bold \pmb \underline \boxed \fbox
    \framebox \vec \overrightarrow \mathscr""".split()
)

MATRICES = frozenset("matrix pmatrix bmatrix Bmatrix smallmatrix array".split())

UNICODE = {
    **dict.fromkeys("−–—‐‑", "-"),
    **dict.fromkeys("·⋅∙∗", "*"),
    "×": r"\times ",
    **dict.fromkeys("÷⁄∕", "/"),
    **dict.fromkeys("“”\u200b\u2060\ufeff", " "),
    "€": r"\euro ",
    "£": r"\pounds ",
    "¥": r"\yen ",
    "¢": r"\text{ cents}",
    **dict.fromkeys("′’", "'"),
    "。": ".",
    "、": ",",
    "或": r"\text{ or }",
    "和": r"\text{ and }",
    "∶": ":",
    **{
        character: f"\\{command} "
        for command, characters in {
            "sqrt": "√", "cbrt": "∛", "sqrt[4]": "∜", "pi": "π", "infty": "∞", "pm": "±", "mp": "∓",
            "le": "≤⩽", "ge": "≥⩾", "ne": "≠", "approx": "≈≃∼", "equiv": "≡", "cup": "∪",
            "cap": "∩", "setminus": "∖", "in": "∈", "emptyset": "∅", "reals": "ℝ", "circ": "°º∘",
            "dots": "…⋯", "to": "→", "ll": "≪", "gg": "≫", "lfloor": "⌊", "rfloor": "⌋",
            "lceil": "⌈", "rceil": "⌉", "langle": "⟨", "rangle": "⟩", "alpha": "α", "beta": "β",
            "gamma": "γ", "delta": "δ", "epsilon": "εϵ", "zeta": "ζ", "theta": "θ", "lambda": "λ",
            "mu": "μ", "rho": "ρ", "sigma": "σ", "tau": "τ", "phi": "φϕ", "omega": "ω",
            "Delta": "Δ", "Gamma": "Γ", "angle": "∠", "triangle": "△", "mid": "∣",
            "hbar": "ℏħ", "Phi": "Φ", "psi": "ψ", "eta": "η", "nu": "ν", "xi": "ξ", "kappa": "κ",
            "chi": "χ", "implies": "⇒⟹", "int": "∫",
        }.items()
        for character in characters
    },
}  # fmt: skip

NUMBER_WORDS = {
    word: value
    for value, word in enumerate(
        """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
        fifteen sixteen seventeen eighteen nineteen twenty""".split()
    )
}
ORDINAL_WORDS = {
    word: value
    for value, word in enumerate(
        """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
        fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth""".split(),
        1,
    )
}
# Before a value, these make it part of something else.
OPERATION_WORDS = """of than least most twice half times plus minus negative root over under above below by
    to from
    between and exceeds exceeded divides divided multiplied doubled tripled squared cubed approaches nearly
    almost
    less as toward towards versus contains includes surpasses lacks misses halves doubles triples""".split()
MULTIPLIERS = {
    "dozen": 12,
    "hundred": 10**2,
    "thousand": 10**3,
    "million": 10**6,
    "billion": 10**9,
    "trillion": 10**12,
}
