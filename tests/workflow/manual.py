"""Following a page of the manual as a reader would: writing its files and running its commands, in order."""

import os
import re
import subprocess
import sys
from pathlib import Path

from icubench import bundled

_FILE = re.compile(r"(?:#|\{#) ([\w./]+\.(?:yaml|py|j2))\b")


def call(folder, *command):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(command, cwd=folder, env=environment, text=True, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def follow(page, folder):
    """Returns the commands' output, and the rules whose jobs ran."""
    output, earlier = "", set(folder.rglob("*.snakemake.log"))
    for language, text in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if named := _FILE.match(text):
            (folder / named[1]).parent.mkdir(parents=True, exist_ok=True)
            (folder / named[1]).write_text(text)
        elif language == "python":
            output += call(folder, "python", "-c", text)
        elif language == "sh":
            output += call(folder, "bash", "-ec", text.replace("./run ", ""))
    logged = "".join(path.read_text() for path in set(folder.rglob("*.snakemake.log")) - earlier)
    return output, set(re.findall(r"Finished jobid: \d+ \(Rule: (\w+)\)", logged))


def page(name, section=""):
    """A page of the manual, or what stands under one of its headings of the second level."""
    text = (bundled.ROOT / "docs" / f"{name}.md").read_text()
    return text.split(f"\n## {section}\n")[1].split("\n## ")[0] if section else text


def walkthrough(name):
    """The steps of a longer study, written as a page is."""
    return (Path(__file__).parent / "walkthroughs" / f"{name}.md").read_text()


def on_the_demos(text, reference):
    """With the local copies in place of the downloads."""
    for source, folder in (("mimic_iv", "mimic-iv-demo"), ("eicu", "eicu-demo")):
        text = text.replace(f"{source}, demo: true", f"{source}, path: '{reference / 'data' / folder}', access: open")
    return text
