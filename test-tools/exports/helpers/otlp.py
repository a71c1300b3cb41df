"""Runs the collector's receiver, and reads the JSON that it prints of each request."""

import json
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any


@dataclass
class Profile:
    id: str
    kind: str
    start: int
    duration: int
    resource: dict[str, Any]
    attributes: dict[str, Any]
    # Each has its attributes, and "stack" and "value".
    samples: list[dict[str, Any]]


def profiles(request: Any) -> Iterator[Profile]:
    tables = request["dictionary"]
    strings = tables["stringTable"]
    assert strings[0] == "" and all(
        tables[f"{it}Table"][0] == {} for it in ("mapping", "location", "function", "stack")
    )

    def pair(attribute: Any) -> tuple[str, Any]:
        ((form, value),) = attribute["value"].items()
        key = attribute.get("key") or strings[attribute["keyStrindex"]]
        return key, strings[value] if form == "stringValueStrindex" else value

    def attributes(owner: Any) -> dict[str, Any]:
        return dict(pair(tables["attributeTable"][index]) for index in owner.get("attributeIndices", []))

    def frame(location: int) -> str:
        (line,) = tables["locationTable"][location]["lines"]
        name: str = strings[tables["functionTable"][line["functionIndex"]]["nameStrindex"]]
        return name if name.startswith("[") else f"{name}:{line.get('line', 0)}"

    def sample(it: Any) -> dict[str, Any]:
        stack = ";".join(map(frame, reversed(tables["stackTable"][it["stackIndex"]]["locationIndices"])))
        return attributes(it) | {"stack": stack, "value": sum(map(int, it["values"]))}

    for resource in request["resourceProfiles"]:
        for it in resource["scopeProfiles"][0]["profiles"]:
            yield Profile(
                it["profileId"],
                strings[it["sampleType"]["typeStrindex"]],
                int(it["timeUnixNano"]),
                int(it["durationNano"]),
                dict(map(pair, resource["resource"]["attributes"])),
                attributes(it),
                list(map(sample, it["samples"])),
            )


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@dataclass
class Receiver:
    port: int
    output: IO[bytes]

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def take(self) -> list[Profile]:
        """Those since the last call. A request is printed before it is answered."""
        return [profile for line in self.output for profile in profiles(json.loads(line))]


@contextmanager
def receiver(program: Path, *options: str | Path, port: int = 0) -> Iterator[Receiver]:
    port, pipe = port or free_port(), subprocess.PIPE
    with (
        tempfile.NamedTemporaryFile() as printed,
        open(printed.name, "rb") as output,
        subprocess.Popen([program, f"-port={port}", *options], stdin=pipe, stdout=printed.file, stderr=pipe) as process,
    ):
        assert process.stderr and process.stderr.readline() == b"ready\n"
        yield Receiver(port, output)
