def test_the_demo_fits_a_screen_and_names_the_next_step(quick):
    lines = quick("run", "--sample").stdout.splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 80
    assert any("“" in line and "Kestrel Bridge" in line for line in lines)
    assert not any("days ago" in line for line in lines)
    assert "streamterm run --sample --serve" in lines[-1]


def test_programs_still_get_both_lists_of_each_domain(quick):
    assert [found["kind"] for found in quick.json("run", "--sample")] == ["top", "rising"] * 4
