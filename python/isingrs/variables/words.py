"""What the two labels of a column mean, and so which of them is +1."""

import re


def _listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


_YES = _listed(
    "yes y ja jah oui sí si sì sim da да так tak ano áno igen kyllä evet ναι כן نعم بله हाँ हां "
    "是 是的 はい 예 네 ya có ใช่"
)
_NO = _listed(
    "no n nein non não nao nee nej nei ne нет ні nie nem ei hayır όχι לא لا خیر नहीं nu "
    "否 不是 いいえ 아니요 아니오 tidak không ไม่ใช่"
)
# The spellings of one answer. Yes and no are the numbers that they are also written as.
_SPELLINGS: dict[str, str | int] = (
    dict.fromkeys(_YES, 1)
    | dict.fromkeys(_NO, 0)
    | dict.fromkeys(["pos", "+ve"], "positive")
    | dict.fromkeys(["neg", "-ve"], "negative")
    | dict.fromkeys(["wt", "wild type", "wild-type", "wild_type"], "wildtype")
    | dict.fromkeys(["mut", "mutant"], "mutated")
    | {"ctrl": "control", "m": "male", "f": "female"}
)
# These deny whatever the other label says.
_DENIALS = _listed(
    "no not non none never neither nothing without absent absence free don't doesn't didn't "
    "cannot can't isn't nicht kein keine ohne nie niemals jamais pas sans aucun sin nunca sem "
    "senza mai geen niet nooit не никогда 无 没有 なし 無 없음"
)
_LOWER = _listed(
    "off negative - low lower small less below under nay against disagree incorrect wrong false "
    "fail failed failure inactive silent rest control controls placebo sham vehicle baseline "
    "healthy normal well benign wildtype wild ref reference ancestral neutral susceptible "
    "sensitive alive living survived survivor censored before pre < <= ≤ 阴性 陰性 "
    "negativ negativo negativa négatif négative falsch faux falso live"
)
_HIGHER = _listed(
    "on positive + high higher large more above over yea aye for agree correct right true pass "
    "passed success active spike task case cases patient patients treatment treated drug disease "
    "diseased ill sick abnormal elevated malignant tumor tumour cancer mutated mutation variant "
    "alt alternate alternative derived altered amplified deleted carrier affected infected "
    "pathogenic resistant dead died deceased death event after post present presence detected "
    "any ever some with > >= ≥ 阳性 陽性 有 あり 있음 "
    "positiv positivo positiva positif wahr richtig vrai verdadero vero ko knockout"
)
_PREFIXES = ("un", "non", "in", "im", "ir", "il", "dis", "a", "an")

# "2. No", "(1) Yes", "1 = often"; and "18-39", "(0, 40]", "<65".
_NUMBERED = re.compile(r"[(\[]?-?\d+\s*[.):=\]_-]*\s*(?P<text>[^\W\d].*)")
_NUMBER = re.compile(r"[(\[<>=≤≥ ]*(-?(\d+(\.\d+)?|inf))")
_TOKEN = re.compile(r"[^\s_,;:/().<>=≤≥+-]+|[<>≤≥]=?|[+-]$")


def spelling(label: str) -> str | int:
    """Equal for two spellings of one answer."""
    folded = " ".join(label.casefold().replace("’", "'").split())
    return _SPELLINGS.get(folded.rstrip(".!"), folded)


def order_of(first: str, second: str) -> int:
    """+1 if the first label is known to be the lower, -1 if the second is, and else 0."""
    ours, theirs = _words(first), _words(second)
    # What both say, as in "HER2 negative" and "HER2 positive", does not order them.
    ours, theirs = [w for w in ours if w not in theirs], [w for w in theirs if w not in ours]
    denials = _denies(ours, theirs), _denies(theirs, ours)
    if denials[0] != denials[1]:
        return 1 if denials[0] else -1
    if _meaning(ours) * _meaning(theirs) < 0:
        return _meaning(theirs)
    if {spelling(first), spelling(second)} == {"female", "t"}:
        return 1 if spelling(second) == "t" else -1
    numbers = [float(found[1]) for own in (first, second) if (found := _NUMBER.match(own))]
    return (numbers[0] < numbers[1]) - (numbers[0] > numbers[1]) if len(numbers) == 2 else 0


def leaning(label: str) -> int:
    """-1 for a label such as no, +1 for one such as yes, and else 0."""
    words = _words(label)
    return -1 if _denies(words, []) or spelling(label) == "female" else _meaning(words)


def _words(label: str) -> list[str]:
    text = (found["text"] if (found := _NUMBERED.fullmatch(label)) else label).strip()
    if isinstance(whole := spelling(text), int):
        return ["yes" if whole else "no" if len(text) > 1 or not text.isascii() else "n"]
    return [
        own if isinstance(own := spelling(word), str) else word for word in _TOKEN.findall(whole)
    ]


def _denies(words: list[str], others: list[str]) -> bool:
    """A yes at the start overrules the rest, as in "yes, but not often"."""
    if words and spelling(words[0]) == 1:
        return False
    negations = {prefix + word for prefix in _PREFIXES for word in others}
    negations |= {word.removesuffix("ful") + "less" for word in others}
    return any(word in _DENIALS or word in negations for word in words)


def _meaning(words: list[str]) -> int:
    if words and isinstance(answer := spelling(words[0]), int):
        return 2 * answer - 1
    return any(word in _HIGHER for word in words) - any(word in _LOWER for word in words)
