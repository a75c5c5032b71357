"""All that is particular to Chinese or to English."""
