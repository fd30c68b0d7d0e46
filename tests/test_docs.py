"""The manual's links, commands and code. CONTRIBUTING.md says what is run, and what is only parsed."""

import re
import runpy
import shutil
from pathlib import Path

import pytest
import typer
from docs_support import arguments_of, blocks, build_folder, calls, expanded
from support import ROOT, read_rows
from voxgauge.cli import main

import voxgauge

DOCS = ROOT / "docs"
PAGES = sorted(
    [
        ROOT / "README.md",
        ROOT / "CONTRIBUTING.md",
        *(page for part in ("docs", "recipes", "voxgauge") for page in (ROOT / part).rglob("*.md")),
    ]
)
GUIDES = sorted(DOCS.glob("guides/*.md"))
RUN = [DOCS / f"{name}.md" for name in "pronunciation onsets prosody decoding words measures infants".split()]
PARSED_ONLY = (
    "train boundaries",
    "train modality",
    "prosody modality",
    "prosody clauses",
    "train filterbank",
    "screen evaluate",
)
COMMANDS = typer.main.get_command(main.app)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    return build_folder(tmp_path_factory.mktemp("manual"))


@pytest.fixture
def folder(template, tmp_path, monkeypatch):
    """Work in a copy of the files that the manual names. What long training learns is tested elsewhere."""
    shutil.copytree(template, tmp_path, symlinks=True, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for module in "onset.tuning", "pronunciation.fitting":
        monkeypatch.setattr(f"voxgauge.{module}._STEPS", 5)


def find_command(arguments):
    command = COMMANDS
    while hasattr(command, "commands") and arguments and not arguments[0].startswith("-"):
        command, arguments = command.commands[arguments[0]], arguments[1:]
    return command, arguments


def parse(arguments):
    command, arguments = find_command(arguments)
    for parameter in command.params:
        parameter.callback = None  # --cmd would look for Slurm
    return command.make_context(command.name, arguments).params


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_its_heading():
    links = [
        (page, page.parent / path if path else page, anchor)
        for page in PAGES
        for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    ]
    broken = [link for link in links if not link[1].exists() or (link[2] and link[2] not in anchors(link[1]))]
    assert len(links) > 30 and broken == []


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page for page in DOCS.rglob("*.md") if f"({name_of(page)})" not in readme] == []


def test_the_reference_is_current():
    written = runpy.run_path(str(DOCS / "make_commands.py"))["reference"]()
    assert (DOCS / "commands.md").read_text("utf-8") == written, "run python docs/make_commands.py"


def test_the_python_page_has_every_public_name():
    code = re.findall(r"```.*?```|`.*?`", (DOCS / "python.md").read_text("utf-8"), re.DOTALL)
    assert set(voxgauge.__all__) - set(re.findall(r"\w+", " ".join(code))) == set()


@pytest.mark.parametrize("page", [page for page in PAGES if calls(page)], ids=name_of)
def test_the_commands_parse(page):
    assert all(parse(arguments) is not None for arguments in calls(page))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("pv-score a.wav --outt a.tsv", "No such option"),
        ("chronset tune marks.tsv", "Missing|out"),
        ("voxgauge summary a.tsv --by pupil", "pupil"),
    ],
)
def test_a_wrong_command_does_not_parse(line, message):
    with pytest.raises(Exception, match=message):
        parse(arguments_of(line))


def test_the_commands_named_in_sentences_exist():
    wrong = []
    for page in set(PAGES) - {DOCS / "commands.md"}:
        for line in re.findall(r"(?<!`)`((?:voxgauge|pv-score|chronset) [^`]+)`", page.read_text("utf-8")):
            command, rest = find_command(arguments_of(line))
            known = {"--help", *(name for x in command.params for name in x.opts + x.secondary_opts)}
            wrong += [(name_of(page), line) for word in rest if word.startswith("--") and word not in known]
    assert wrong == []


@pytest.mark.parametrize("page", GUIDES + RUN, ids=name_of)
def test_the_commands_run(page, folder, command):
    for arguments in calls(page):
        if page in GUIDES or not " ".join(arguments).startswith(PARSED_ONLY):
            done = command(*expanded(arguments))
            assert done.status == 0, f"{' '.join(arguments)}\n{done.err}"
            outputs = [path for option, path in zip(arguments, arguments[1:]) if option in ("--out", "--plot")]
            assert all(Path(path).exists() for path in outputs)


def test_the_readme_shows_what_its_command_prints(folder, command):
    (arguments,), (printed,) = calls(ROOT / "README.md"), blocks(ROOT / "README.md", "text")
    header, *shown, _ = map(str.split, printed.splitlines())
    for cells, row in zip(shown, command(*arguments).rows[: len(shown)], strict=True):
        for column, cell in zip(header, cells, strict=True):
            assert cell == row[column] or float(cell) == pytest.approx(float(row[column]), abs=0.01)


def test_the_python_examples_run(folder, capsys):
    exec("".join(blocks(DOCS / "python.md", "python")), {})
    printed = capsys.readouterr().out
    assert "substituted W" in printed and printed.splitlines()[-1].startswith("sheep ")
    assert [float(row["peak"]) for row in read_rows(Path("peaks.tsv"))] == pytest.approx([0.5] * 10, abs=1e-3)
