"""Each document gets its language, and names, jargon and quotations change none."""

import pytest

from streamterm.analysis.detection import detect
from streamterm.models.languages import code_of

FRENCH = "Le port ferme son chenal pendant deux semaines pour des travaux de dragage. "
ENGLISH = "The port is closing its channel for two weeks, and the ferries will wait. "


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("fr", FRENCH),
        ("fr", ENGLISH * 2 + FRENCH * 30),
        ("fr", f"{FRENCH} Le navire s'appelle 海燕."),
        ("de", "Der Hafen bleibt wegen des Sturms bis auf Weiteres geschlossen"),
        ("de", "DER HAFEN BLEIBT WEGEN DES STURMS GESCHLOSSEN"),
        ("es", "El puerto cierra por el temporal y los barcos no pueden salir"),
        ("pl", "Port w Gdyni nie przyjmuje statków, bo wiatr jest zbyt silny"),
        ("ru", "Порт закрыт из-за шторма"),
        ("ar", "إغلاق الميناء بسبب العاصفة"),
        ("th", "ท่าเรือปิดเพราะพายุ"),
        ("ko", "태풍으로 항구가 폐쇄됐다"),
        ("ko", "美·中 항구 폐쇄"),
        ("ja", "台風の接近で港が閉鎖され、フェリーは欠航した"),
        ("ja", "県営駅前広場 発売開始"),
        ("ja", "「ふしぎなみなと」公開へ"),
        ("zh", "动画《ふしぎなみなとのものがたり》定档"),
        ("zh", "海边の小店今天开业"),
        ("zh", "“ありがとう”为什么这么难说"),
        ("zh", "演員みなと來台 粉絲擠爆機場"),
        ("zh", "日本ドラえもん展覽登陸香港"),
        ("zh", "呢間おまかせ好好食"),
        ("pl", "Maklowicz odchodzi z Barcelony"),
        ("pl", "Co po sztormie?"),
        ("zh", "東京港口今日開放"),
        ("zh", "Tidal Phone 15 Pro Max 评测"),
        ("en", ENGLISH),
        ("en", "Los Angeles Hosts Premiere Of La Traviata"),
        ("en", "kipnukip dormerlom humerkip numertiv tivbakip"),
        ("id", "Pelabuhan Ditutup Karena Badai"),
        ("it", "Porto chiuso per il maltempo"),
        ("nl", "Haven dicht door storm"),
        ("tr", "Fırtına Nedeniyle Liman Kapatıldı"),
        ("en", "Rio de Janeiro port halts cargo"),
        ("en", "kubectl nginx etcd grpc istio"),
        ("en", "omg lol sooo gud"),
        ("en", "β-blockers cut α-synuclein"),
        ("en", "Crowds chant Свобода outside court"),
        ("en", "2024 ?!"),
    ],
)
def test_a_text_gets_its_language(code, text):
    assert detect("", text) == code


def test_a_feed_s_declaration_settles_only_a_doubt():
    assert [detect("東京港 全面開放", "", declared) for declared in (None, "ja")] == ["zh", "ja"]
    assert [detect("Hotel del Mar", "", declared) for declared in (None, "es")] == ["en", "es"]
    assert detect("", FRENCH, "en") == detect("", FRENCH, "de") == "fr"
    assert detect("", ENGLISH, "fr") == "en"


@pytest.mark.parametrize("name", ["fr", "FR", " fr-CA", "fr_FR", "fre", "FRENCH", "français"])
def test_a_language_may_be_named_in_any_way(name):
    assert code_of(name) == "fr"


def test_a_language_with_two_codes_gets_the_one_that_is_counted():
    assert set(map(code_of, ["no", "nb-NO", "Norwegian Bokmål"])) == {"no"}


@pytest.mark.parametrize("name", ["und", "NA", "xx", "Python", "", "-", "\ud800", 7, ["fr"], None])
def test_what_names_no_language_is_none(name):
    assert code_of(name) is None
