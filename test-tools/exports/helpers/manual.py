"""Reads docs/exports.md, so that the tests run what it says."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[3]
TEXT = (ROOT / "docs/exports.md").read_text()


def blocks(language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```", TEXT, re.MULTILINE | re.DOTALL)


def queries() -> dict[str, list[str]]:
    """The statements of each block of SQL, by the comment on its first line."""
    titled = (block.removeprefix("-- ").split("\n", 1) for block in blocks("sql"))
    return {title: sql.split(";\n")[:-1] for title, sql in titled}


def columns(table: str) -> list[str]:
    """The columns that a table is said to have, in order."""
    common, *sections = TEXT.split("\n### Tables\n")[1].split("\n### ")[0].split("\n#### ")
    own = next(section for section in sections if f"`{table}`" in section.split("\n")[0])
    first_cells = re.findall(r"^\| (`.*?) \|", common + own, re.MULTILINE)
    return re.findall(r"`(\w+)`", " ".join(first_cells))
