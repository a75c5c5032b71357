"""Made-up text that is long enough, and varied enough, to be told from other text."""

from random import Random

SYLLABLES = ["ba", "dor", "fen", "gal", "hu", "kip", "lom", "mer", "nu", "pol", "ras", "tiv"]


def word(random, syllables=3):
    return "".join(random.choices(SYLLABLES, k=syllables)) + "x"


def prose(seed, sentences=4):
    random = Random(seed)
    return " ".join(
        f"The {word(random)} {word(random)} is near the {word(random)} and the {word(random)}."
        for _ in range(sentences)
    )
