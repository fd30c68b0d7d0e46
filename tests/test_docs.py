import re
import shutil

from support import DEMO, ROOT

PAGES = [
    ROOT / "README.md",
    *(page for part in ("docs", "recipes", "voxgauge") for page in (ROOT / part).rglob("*.md")),
]


def test_every_link_leads_to_a_file():
    links = [
        page.parent / link for page in PAGES for link in re.findall(r"\]\(([^)]+)\)", page.read_text("utf-8"))
    ]
    assert len(links) > 30 and [link for link in links if not link.exists()] == []


def test_the_python_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(DEMO / "wabbit.flac", "ana.flac"), shutil.copytree(DEMO, "class3")
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.DOTALL):
        exec(example, {})
    assert "substituted W" in capsys.readouterr().out
