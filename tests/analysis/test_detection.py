"""Documents in other languages are skipped, and Chinese or English ones never are."""

import pytest

from streamterm.analysis.detection import is_other_language
from tests.memory import Memory

FRENCH = "Le port ferme son chenal pendant deux semaines pour des travaux de dragage. "
ENGLISH = "The port is closing its channel for two weeks, and the ferries will wait. "


@pytest.mark.parametrize(
    "text",
    [
        FRENCH,
        FRENCH * 30,
        "Der Hafen bleibt wegen des Sturms bis auf Weiteres geschlossen",
        "El puerto cierra por el temporal y los barcos no pueden salir",
        "Port w Gdyni nie przyjmuje statków, bo wiatr jest zbyt silny",
        "台風の接近で港が閉鎖され、フェリーは欠航した",
        "태풍으로 항구가 폐쇄됐다",
        "Порт закрыт из-за шторма",
    ],
)
def test_other_languages_are_told(text):
    assert is_other_language("", text)


@pytest.mark.parametrize(
    "text",
    [
        "Los Angeles Hosts La Casa De Las Flores Premiere",
        "Rio de Janeiro port halts cargo",
        "kubectl nginx etcd grpc istio",
        "omg lol sooo gud",
        "β-blockers cut α-synuclein",
        "Crowds chant Свобода outside court",
        "动画《ふしぎなみなとのものがたり》定档",
        "海边の小店今天开业",
        "“ありがとう”为什么这么难说",
        FRENCH * 10 + ENGLISH * 10,
        "2024 ?!",
    ],
)
def test_names_jargon_and_quotations_are_no_other_language(text):
    assert not is_other_language("", text)


def test_they_are_tallied_and_not_stored():
    memory = Memory().add(FRENCH, ENGLISH)
    assert memory.tallies == memory.store.tallies() == {"documents": 1, "other_language": 1}
    assert not memory.search("chenal")
