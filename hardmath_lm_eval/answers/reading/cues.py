"""The one table of cues: the words by which a reply commits to a value, offers another, or takes one back.

A cue that ends in `$` must end the words before a value. The others may stand anywhere in a passage.
"""

import re


def _cue(phrases: str) -> re.Pattern[str]:
    """Each line is an alternative, which indented lines continue. It starts at the start of a word."""
    lines = [line.strip() for line in phrases.replace("\n        ", "").strip().splitlines()]
    return re.compile(rf"(?<![a-z])(?:{'|'.join(lines)})", re.IGNORECASE)


HEDGES = "or alternatively otherwise maybe perhaps possibly"
DENIALS = "not no never cannot neither nor isn"
REFUSALS = "wrong incorrect false"
_WRONG = (
    r"(?:(?:is|was|are|would be|must be|['’]s|turns out to be) (?:\w+ly |in fact )?"
    r"(?:wrong|incorrect|false|mistaken|invalid|ruled out|rejected|extraneous|withdrawn"
    r"|an? (?:mistake|error|slip|typo|misprint|miscalculation|trap))"
    r"|(?:(?:is|was|['’]s) not|(?:is|was)n['’]t|can(?:not|['’]t) be) (?:quite |the |my )?"
    r"(?:right|correct|(?:final )?answer))\b"
)
_RESULT = r"(?:answer|result|value|box|formula|expression)"
_CANNOT = r"(?:(?:can|could|do|did|have)(?: ?not|n?['’]t)|unable to|no way to|hard to)"
_OR = HEDGES.replace(" ", "|") + r"|versus|vs|if\snot"
_FILLER = rf"""[\s,;.:(—–，。-]|\b(?:but|and|though|although|then|again|so|it['’]s|it|that|the|my|our|an?
    |final|correct|true|right|{_RESULT}|is|be|would|must|should|well|just|as|even|very|really|instead|rather
    |else|also|equally|i|think|p\.s)\b"""
_OFFER = rf"""\b(?:{_OR}|could|might|may|back-?up|fallback
    |(?:another|other|second\w*|alternat\w+)\s(?:\w+\s)?(?:possibility|answer|guess|option)
    |(?:if|in\scase)\s(?:that|this|it)\s(?:\w+\s){{1,2}}(?:wrong|incorrect|rejected|not\s\w+))\b|或者?
        |也可能是?"""

# A value is put forward.
CLAIM = re.compile(
    r"""answer(?:(?<=<answer)>|(?<=final\ answer)\s?=
        |s?(?:\sto\sth\w\w?\s(?:problem|question)|,?\sin\s(?:\w{1,12}\s){1,2}form,?)?
         [*_]{0,2}(?:\s(?:is|are)\b[*_]{0,2}\s?:?|\s?:|(?<=\*\*)\s[—–]|[*_]{0,2}\s?\n))
        |答案[*_]{0,2}\s?(?:就?[是为為]\s?[:：]?|[:：])""",
    re.VERBOSE | re.IGNORECASE,
)
RESULT = _cue(rf"""
    (?:{_RESULT}|it|that|(?:correct|true|right
        |actual) \w+)(?:, however,)? (?:\w+ly |then |should |must )*(?:is|be|becomes)(?: \w+ly)?:?$
    (?:it['’]s|gives?|yields?|get|have|obtain|find|leads to|make (?:that|it)|(?:go|going) with|meant?
        |submit|read):?$
    (?:correction|actually|wait|rather|sorry|no|answer|result)[,:]?$
    应该?[是为]$
""")
CONCLUSION = _cue(r"""
    (?:therefore|thus|hence|finally|consequently|final answer|in (?:conclusion|summary|total))\b
    (?:go|going|stick) with|settle on|i (?:choose|pick|submit)|所以|因此
""")
CONFIRMATION = _cue(r"""
    (?:stands|unchanged|unaffected|confirm\w*|after all|still (?:holds|correct|right|gives)|checks out)\b
    (?:does(?: not|n['’]t)|without) (?:change|affect|alter)|no (?:mistake|error)|✓|✅
    (?:answer|result|it|that) (?:is|was) (?:indeed )?(?:right|correct)\b
""")

# Another value is offered beside it.
OR = _cue(rf"(?:{_OR}|else)\b|或")
CHOICE = _cue(rf"""
    (?:^|[,;.(\n—–-] ?|but |and |though )(?:{_OR}|depending|(?:but|whereas|while) (?:if|with|under))\b
    or$|^/$|(?:versus|vs)\b|或|也可能|if [^.]{{0,60}}?\binstead|back-?up|fallback|in case\b(?! \d)
    (?:could|might|may|can) (?:also|equally|just as well)\b|(?:could|might) be$
    (?:another|other|second|alternat\w+|different) (?:\w+ )?(?:reading|interpretation|possibility|answer
        |candidate|option|convention|guess)
    (?:another|the other|the second|a different) (?:\w+ )?(?:g[ia]ves?|yields|suggests)|(?:also
        |equally) (?:plausible|possible|acceptable)
""")
# All that stands between a value and one in no box, where they are two offers.
OFFER = re.compile(
    rf"""(?:{_FILLER})*+(?:{_OFFER})
        (?:{_FILLER}|{_OFFER}|\b(?:if|depending|under|with|on|in\scase)\b[^,.:]{{1,80}}[,:])*+""",
    re.VERBOSE | re.IGNORECASE,
)
FILLER = re.compile(rf"(?:{_FILLER})*+", re.VERBOSE | re.IGNORECASE)
RIVAL = _cue(r"""
    (?:is|seems|looks|would be|remains) (?:equally|also|just as) (?:plausible|possible|likely|defensible)
    (?:could|might|may) (?:also|just as well|equally) be (?:right|correct|the answer)
    as (?:an?|my) (?:second (?:guess|choice)|back-?up|fallback|alternative)|cannot be (?:ruled out|excluded)
""")
UNSETTLED = _cue(rf"""
    {_CANNOT} (?:\w+ ){{0,2}}?(?:decide|tell|choose|determined?|say|work out|know|settle) (?:which(?! of)
        |between)
    i (?:am |was |have )?{_CANNOT} (?:decide|choose|rule out|exclude)|(?:not sure|not certain|unsure
        |unclear) which
    (?:torn|undecided|toss-up|coin[- ](?:flip|toss)) between|take your pick|(?:pick|choose) whichever
        |(?:leave|offer|submit) both
    (?:both|either|two)\b[^.]{{0,60}}? (?:equally (?:plausible|defensible)|seem (?:equally|plausible
        |possible))
    either (?:one |answer |value |of \w+ )?(?:could|may|might) be (?:right|correct|the answer|intended)
    not been able to (?:resolve|decide|reconcile)|(?:attempts|methods|derivations|results) disagree
    (?:answer|it) is (?:one of|either)\b(?! the)|无法确定
""")
WEIGHING = _cue(r"""
    (?:guess(?:es)?|candidates?|possible answers|is possible|plausible|defensible|(?:seems|as) likely|toss-up
        |fifty-fifty|i (?:lean|can argue)|\d ?% on|some sources|(?:one|first) (?:reading|convention))\b
""")
CONDITION = _cue(
    r"(?:if|unless|otherwise|provided|assuming|under (?:\w+ ){1,2}(?:reading|interpretation|convention))\b"
)
NEXT_MEMBER = _cue(r"(?:and|while|also|other|as well as)\b")
RESTATEMENT = _cue(r"(?:approximately|about|roughly|approx|≈)$")
ASIDE = _cue(r"""
    (?:check|verification|note|remark|aside|incidentally|by the way|for (?:comparison|reference
        |completeness))\b
    (?:(?:do )?not (?:to be )?confused?|would have|had (?:we|i|one|the)|forget\w*|naive\w*|mistakenly
        |wrongly|incorrectly)\b
""")

# A value is set aside or taken back.
REFUSAL = _cue(rf"(?:{REFUSALS.replace(' ', '|')})\b")
DISMISSED = _cue(rf"""
    (?:(?<!if )not|never|\w+n['’]t|cannot)(?: be| equal(?: to)?)?$|(?:rather than|instead of|as opposed to
        |rule out|reject|anything but)$|(?:neq?|≠|不是)$
    (?:wrong|incorrect) {_RESULT}(?: is| of| would be)?:?$|错误的?答案[是为]$|(?:如果|假设|若)答案[是为]$
    (?:suppos\w+|assume|if|whether|unless|had|(?<!no )(?<!a )doubt|(?:not|\w+n['’]t) (?:think|believe|true
        |sure|mean))\b[^,;:]{{0,40}}?\b(?:it|{_RESULT}) (?:were|was|is|been|says)$
    (?:tempt\w+|hasty|careless|naive|(?<!ing the )(?:common|frequent|typical|classic) (?:mistake|error
        |slip|trap))\b(?:(?!but|correct|so |we )[^,;:]|, which)*(?:is|be|gives?|yields?|write|get|say
        |answer|report|to)$
""")
CALLED_WRONG = re.compile(
    r"(?:[\s.,;:!?(—–…-]|\b(?:wait|no|oops|hmm+|but|however|actually|sorry|hold on)\b)*+"
    rf"(?:(?:which|that|this|it|the above)(?: {_RESULT})? ?)?{_WRONG}"
    r"|(?:[\s。，]|但是?|这个?|答案|结果)*+(?:是错|不对|不正确|有误|❌)",
    re.IGNORECASE,
)
WITHDRAWAL = _cue(rf"""
    (?:(?:my|the boxed|the above|(?P<vague>this|that|the))(?: boxed| final)? {_RESULT}|the box
        |the {_RESULT} (?:above|i boxed))(?: above)? {_WRONG}
    i (?:\w+ )?(?:withdraw|retract|reject (?:it|this)\b(?! \w)|take (?:\w+ ){{1,2}}back|no longer (?:stand
        |trust|believe|think))|(?:(?:scratch|strike|forget) that|never mind|i have no answer)(?= ?[.,;:!—–])
    (?:ignore|disregard) (?:that|this|the|my) ?(?:above|box|answer|previous|[.,;:])
""")
ADMISSION = _cue(r"""
    i(?: have|['’]ve)? (?:\w+ly )?(?:dropped|forgot|missed|lost|omitted|overlooked|mis\w+|erred
        |double-counted|was wrong|made an? (?:\w+ )?(?:mistake|error|slip))
    (?:this|that) (?:overlooks|ignores|misses|forgets|double-counts)\b
    (?:correction|erratum|edit|update)\W{0,2}:|oops|my (?:mistake|bad)|no,? wait|wait,? no\b|there(?: is
        |['’]s| was) an? (?:\w+ )?(?:mistake|error|slip)
""")
REVISION = _cue(r"""
    (?:wait|actually|hmm+|sorry|hold on|on (?:reflection|second thoughts?)|should (?:be|have been|read)
        |no[,:])
    (?:wrong|incorrect|mistake|slip|error|oops|rather|correct(?:ion|ed|ing| \w+ is)|revised|re(?:do|check
        |comput|count|calculat|consider)\w*)\b
""")
DRAFT = _cue(r"""
    (?:earlier|previous\w*|initially|originally|at first|(?:first|initial) (?:try|attempt|draft|guess
        |instinct))\b
    (?:tentativ\w+|provisional\w*|for the moment|for now|suppose|(?:test|check|see) (?:whether|if)
        |might (?:expect|guess|think))\b
    (?:try|would get|for example|i thought|guess was)\b
""")
FAILURE = _cue(r"(?:it|this|that)(?: guess)? (?:fails|does(?: not|n['’]t) (?:work|satisfy))|i was wrong")
CONTRAST = _cue(r"(?:but|however|instead|in fact|after (?:re)?checking)\b")
SUPPOSITION = _cue(r"(?:if|in case|whether|unless|sure|suppose|not think|\w+n['’]t think)\b[^,.:;]*")

# What a value after the answer is. Of an objection and a remark, the later one counts.
OBJECTION = _cue(rf"""
    (?:but|however|though|rather|actually|instead|wait|hmm+|sorry|oops|disagree|(?:over|under)count\w*
        |hold on|on (?:reflection|second thoughts?)
        |correct(?:ed|ing|ion(?=:))|revis\w+|(?:true|correct|right|actual) {_RESULT}
        |chang\w+ (?:my|the|our) {_RESULT}|in fact|really)\b
    no(?=[.,!:])|it is not(?=[.!])|不对|错了|但是|等等|等一下
""")
REMARK = _cue(r"""
    (?:(?:double-|re)?check\w*|verif\w+|test\w*|substitut\w+|plug\w*|indeed|sanity|makes sense|both sides
        |note|remark|aside|incidentally|by the way|for (?:example|instance|comparison|reference|completeness)
        |in particular|(?:special|simplest|limiting) case|confidence|explanation|why|reason\w*|derivation
        |because|since|where|here|equivalent\w*|numerically|decimal|approximately|about|roughly|round\w*)\b
    (?:step count|steps|difficulty)(?: [a-z]+)?:|验证|检验|代入|其中|注[意：]|例如|约
""")
UNREAL = _cue(r"""
    (?:if|unless|when|without|had|would|could|might|earlier|previous\w*|at first|common|tempt\w+|naive\w*
        |some|many|wrong|incorrect|not to|never)\b(?!.*\b(?:but|so|actually)\b)
    ^(?:for|at|with) [^ ]+ ?=
    如果|若
""")
ASKED_SUBJECT = _cue(rf"""
    (?:{_RESULT}|total|count)(?: \w+ly| then| should| must)* (?:is|be|becomes|to)(?: \w+ly)?:?$
    it(?:['’]s| (?:\w+ ){{0,2}}(?:is|be|to))$
    the (?!{_RESULT}|total|count)(?P<noun>[a-z]+) (?:is|equals)$
    i\b(?! ?[=.])|we(?: \w+)? (?:get|got|find|obtain|arrive at|settle on|go with|say|prefer|make it)$
""")
OTHER_SUBJECT = _cue(r"""
    (?:the|its|their|each|every|an?|which|to|and|with)\b|(?:differentiat|integrat|evaluat|squar|sett)ing
""")
OPERAND = re.compile(r"(?:\b(?:by|of|for|(?<!arrive )at|in|(?<!settle )on|as|from|than)|[-+*/^{\[\\])$")

# Words inside a box.
DOUBT = re.compile(
    r"""\b(?:not|no|never|neither|nor|cannot|or|either|maybe|perhaps|possibly|probably|guess\w*|unless|only\sif
        |(?:might|could|may)\s(?:be|also|equal)|if\s(?:\w+\s){1,2}were|suppos\w+|assum\w+|wrong\w*|incorrect\w*
        |false|mistake\w*|unknown|unclear|unsure|whether|except|excluded?|instead|unlikely|improbabl\w|hardly
        |fails?\sto\s(?:be|equal)|anything|rule[sd]?\sout|reject\w*|extraneous|impossible|doubt\w*
        |one\s(?:of|possib\w+|solution|root)|possibility|bound|for\sexample)\b
        |n['’]t\b|\\ne|\\not|\\cancel|\?|不|或""",
    re.VERBOSE | re.IGNORECASE,
)
WITHHOLDING = re.compile(
    r"(?:(?:\b(?:(?:can)?not|never|than|least|most|or|but|besides|twice|half)|n['’]t)(?: [a-z]+){0,2}"
    r"|[<>≤≥≠]|\\(?:[lgn]eq?|notin)|不是)[ \\$]*\Z"
)

# A sentence without any of these holds no cue that bears on a box at its end.
ANY_BEFORE = re.compile(
    r"n't|[ (,{*](?:or[ ,}]|if |vs|and $|not|never|cannot|negative|than|instead|opposed|wrong"
    r"|incorrect|suppos|assum"
    r"|whether|unless|had |doubt|tempt|hasty|careless|naive|mistake|error|slip|trap|under|provided|alternat"
    r"|otherwise|maybe|perhaps|possibly|versus|else|rule out|reject|anything)"
)
