from pathlib import Path


def build_index(results: Path) -> Path:
    return results
