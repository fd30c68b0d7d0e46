"""Write docs/commands.md from the Typer apps.

usage: python docs/make_commands.py
"""

import enum
import inspect
import typing
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer
from voxgauge.cli.main import app

PAGE = Path(__file__).with_name("commands.md")
PROGRAMS = {
    "voxgauge score": "pv-score",
    "voxgauge onsets mark": "chronset",
    "voxgauge onsets tune": "chronset tune",
}
"""The commands that are also programs of their own."""

_SHARED_BY = 4
_OPENING = """<!-- Written by make_commands.py, from the commands' own help. Change that, and run it again. -->
# Commands

Each command prints the same with `--help`, and `voxgauge --version` prints the version.
[Input and output](input-output.md) says what INPUT and OUT can be, and what the exit status means.

## Shared arguments and options

Where a command gives one of these another meaning, its own list says so.
"""


def commands(group: Any, name: str = "voxgauge") -> Iterator[tuple[str, Any]]:
    for word, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} {word}")
        elif not command.hidden:
            yield f"{name} {word}", command


def _choices(annotation: Any) -> list[str]:
    if isinstance(annotation, enum.EnumType):
        return [member.value for member in annotation]
    return [choice for inner in typing.get_args(annotation) for choice in _choices(inner)]


def _is_option(parameter: Any) -> bool:
    return parameter.param_type_name == "option"


def _name(parameter: Any) -> str:
    return parameter.opts[0] if _is_option(parameter) else parameter.metavar or parameter.name.upper()


def _value(parameter: Any, command: Any) -> str:
    """Typer's own wording of types changes from version to version."""
    if not _is_option(parameter) or parameter.is_flag:
        return ""
    annotation = inspect.signature(command.callback).parameters[parameter.name].annotation
    return " " + (parameter.metavar or "|".join(_choices(annotation)) or "VALUE")


def _row(parameter: Any, command: Any) -> str:
    names = ", ".join(parameter.opts + parameter.secondary_opts) if _is_option(parameter) else _name(parameter)
    default, meaning = parameter.default, parameter.help or ""
    if default and parameter.show_default:
        meaning += f" Default: {'on' if default is True else default}."
    return f"- `{names}{_value(parameter, command)}` {meaning.strip().replace('<', '&lt;')}".rstrip()


def _section(name: str, command: Any, shared: list[str]) -> list[str]:
    rows = {_row(parameter, command): parameter for parameter in command.params}
    usage = [_name(x) + _value(x, command) for x in command.params if x.required or not _is_option(x)]
    purpose = " ".join(command.help.split("\n\n")[0].split())
    if name in PROGRAMS:
        purpose += f" It is also `{name}`."
    own = [
        row for row, parameter in rows.items() if row not in shared and (parameter.help or _is_option(parameter))
    ]
    if taken := [_name(x) for row, x in rows.items() if row in shared and _is_option(x) and not x.required]:
        own.append(f"- Shared: `{' '.join(taken)}`")
    return [f"### `{' '.join([PROGRAMS.get(name, name), *usage])}`", purpose, *own, ""]


def reference() -> str:
    listed = dict(commands(typer.main.get_command(app)))
    uses = Counter(_row(parameter, command) for command in listed.values() for parameter in command.params)
    # A name has one shared meaning: its commonest.
    by_name = {row.split("`")[1]: row for row, count in reversed(uses.most_common()) if count >= _SHARED_BY}
    shared = sorted(by_name.values(), key=lambda row: (row.startswith("- `-"), row))
    lines = [_OPENING, *shared, "", "## Each command", ""]
    return "\n".join(
        lines + [line for name, command in listed.items() for line in _section(name, command, shared)]
    )


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
