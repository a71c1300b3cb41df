"""Runs the evtrace under test."""

import json
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any


def run(*command: str | Path, folder: Path | None = None) -> str:
    done = subprocess.run(command, capture_output=True, cwd=folder, stdin=subprocess.DEVNULL, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{command} ended with {done.returncode}: {done.stderr.decode(errors='replace')}")
    return done.stdout.decode()


@dataclass
class Evtrace:
    """The command, with some traces and the filters for them."""

    program: Path
    traces: Sequence[Path]
    filters: Sequence[str] = ()

    def export(self, form: str, output: Path, *options: str) -> Path:
        run(self.program, "export", *self.traces, *self.filters, "--format", form, "-o", output, *options)
        return output

    def report(self, *options: str) -> Any:
        return json.loads(run(self.program, "report", *self.traces, *self.filters, "--format", "json", *options))

    def rows(self, by: str, *figures: str, event: str = "locks") -> dict[tuple[str, ...], tuple[int, ...]]:
        """The report's figures by key. Rows in which they are all zero are left out."""
        rows = self.report("--event", event, "--by", by)["rows"]
        all_rows = {tuple(row["key"]): tuple(row[figure] for figure in figures) for row in rows}
        return {key: values for key, values in all_rows.items() if any(values)}
