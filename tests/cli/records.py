def note(number, text="The wind farm feeds the power grid.", **fields):
    """Each has a sentence of its own, so that none is taken for a copy."""
    usual = {"id": f"n{number}", "domain": "energy", "time": "2024-05-08T10:00:00Z"}
    return usual | {"text": f"{text[:-1]} in zone{number}."} | fields


def terms(found):
    return [entry["term"] for entry in found["terms"]]
