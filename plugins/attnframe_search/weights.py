"""Where the searcher's trained weights lie."""

from pathlib import Path

SEARCHER = "search.safetensors"
OWN_WEIGHTS = Path(__file__).with_name(SEARCHER)
