"""Invented news in Chinese and English, for trying streamterm out."""

from pathlib import Path
from typing import Final

SAMPLE: Final = Path(__file__).with_name("fiction.jsonl")
