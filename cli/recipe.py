"""`voxgauge recipe`."""

import re
import shlex
import shutil
import subprocess
import sys
from importlib import resources
from pathlib import Path
from typing import Annotated

import typer
from voxgauge.cli import options as o

from voxgauge.errors import UsageError

app = o.group("List the recipes, or take a working copy of one.")


def _installed(part: str) -> Path:
    return Path(str(resources.files(f"voxgauge.{part}")))


def _recipes() -> dict[str, Path]:
    return {script.parent.name: script.parent for script in sorted(_installed("recipes").glob("*/run.sh"))}


@app.command("list")
def list_() -> None:
    """List the recipes."""
    for name, folder in _recipes().items():
        print(f"{name:16}{(folder / 'run.sh').read_text(encoding='utf-8').splitlines()[1].lstrip('# ')}")


@app.command()
def new(
    name: Annotated[str, typer.Argument(metavar="NAME")], folder: Annotated[Path, typer.Argument(metavar="DIR")]
) -> None:
    """Copy a recipe, with the scripts that it uses, into a new folder where you can change it."""
    from voxgauge.corpus.ownership import new_folder

    if name not in _recipes():
        raise UsageError(f"there is no recipe called '{name}'.", f"Choose from: {', '.join(_recipes())}.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is not empty.", "Choose a new folder.")
    parts = {part: _installed(part) for part in ("local", "steps", "utils")} | {
        f"recipes/{name}": _recipes()[name]
    }
    script = (_recipes()[name] / "run.sh").read_text(encoding="utf-8")
    blocks = (path.read_text(encoding="utf-8") for path in parts["steps"].glob("*.sh") if path.name in script)
    words = set(re.findall(r"\w+", " ".join([script, *blocks])))
    unused = [path.name for path in parts["local"].glob("*.py") if path.stem not in words]
    with new_folder(folder) as draft:
        for target, source in parts.items():
            ignored = shutil.ignore_patterns("__*", "work", *unused)
            shutil.copytree(source, draft / target, ignore=ignored, copy_function=shutil.copyfile)
        for path in draft.rglob("*"):  # the installed copies may be read-only
            path.chmod(0o755 if path.is_dir() or path.suffix == ".sh" else 0o644)
    print(f"Run it with: {shlex.quote(str(folder / 'recipes' / name / 'run.sh'))} --help")


@app.command(context_settings={"ignore_unknown_options": True})
def python(script: Path, arguments: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """Run a recipe's script with the Python in which voxgauge is installed."""
    raise typer.Exit(subprocess.call([sys.executable, script, *(arguments or [])]))


@app.command(hidden=True)
def lock(work: Path, descriptor: int) -> None:
    """Lock the file that the recipe holds open, for as long as it does, and clear away what killed runs left."""
    from voxgauge.corpus import ownership

    if not ownership.lock(descriptor, wait=False):
        raise UsageError(f"another run is at work in {work}.", "Wait for it to end, or choose another --work.")
    ownership.remove_drafts(work)


@app.command(hidden=True)
def failures(work: Path) -> None:
    """Say in Markdown how many inputs the recipe's commands have listed as failed."""
    from voxgauge.corpus.tables import read_table

    failed = {}
    for path in sorted(work.rglob("*.failed.tsv")):
        table = read_table(path, {"utt": ()}, required=["utt"])
        failed[path.relative_to(work)] = [table.text(row, "utt") for row in table.rows]
    count = len({name for names in failed.values() for name in names})
    print(f"{count} failed in one step or more. The causes are in:\n" if count else "None.")
    for path, names in failed.items():
        print(f"- `{path}`: {len(names)}")


@app.command(hidden=True, context_settings={"ignore_unknown_options": True})
def step(stamps: Path, cmd: str, jobs: str, arguments: list[str]) -> None:
    """Run a batch command, unless all that it names is as it was when the command last ended."""
    from voxgauge.cli import main

    from voxgauge.jobs.steps import run_step

    whole = [*arguments, "--cmd", cmd, "--jobs", jobs]
    raise typer.Exit(run_step(arguments, lambda: main.run(main.app, "voxgauge", whole), stamps))
