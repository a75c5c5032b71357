"""Chinese, in Simplified or Traditional characters."""

from typing import Final

from streamterm.analysis.languages.chinese import boilerplate, names, script, stop_words, tagger
from streamterm.analysis.languages.interface import Language

CHINESE: Final = Language(
    code="zh",
    sentence_end=r"(?<=[。！？])(?![”」）)])",
    stop_words=stop_words.STOP_WORDS,
    respell=script.simplify,
    telling_words=names.telling_words,
    resolve=tagger.resolve,
    find_names=names.find_names,
    strip_boilerplate=boilerplate.strip_boilerplate,
)
