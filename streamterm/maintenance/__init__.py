"""Changes what is already stored: merging, summarising, expiry, forgetting and repair."""
