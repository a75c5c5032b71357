from streamterm.dedup import minhash
from tests.dedup.test_repeats import CHINESE_WIRE, WIRE

TEXTS = [("Port", WIRE), ("", ""), ("港口", CHINESE_WIRE), ("Short", "text"), (WIRE[:90], "")]


def test_a_text_s_minhash_does_not_depend_on_its_batch(monkeypatch):
    alone = [minhash.minhashes([text])[0] for text in TEXTS]
    assert [len(one.bands) for one in alone] == [6, 0, 6, 0, 6]
    monkeypatch.setattr(minhash, "_SHINGLES_AT_ONCE", 50)
    assert minhash.minhashes(TEXTS) == alone
    assert minhash.minhashes(TEXTS[::-1]) == alone[::-1]
    assert minhash.minhashes([]) == []
