"""Usage: manual.py WATTPATH FOLDER. Turns the command's own help into manual pages."""

import re
import subprocess
import sys
from pathlib import Path

ENDING = """.SH SEE ALSO
{pages}
.PP
The whole manual is in share/doc/wattpath/docs, under the prefix of the installation.
"""


def ask(*words: str) -> str:
    return subprocess.run([sys.argv[1], *words], check=True, capture_output=True, text=True).stdout


def roff(text: str) -> str:
    return "\\&" + " ".join(text.split()).replace("\\", "\\e").replace("-", "\\-")


def page(
    name: str, text: str, heading: str, items: list[tuple[str, str]], others: list[str]
) -> str:
    usage, purpose = text.split("\n\n")[:2]
    lines = [f'.TH {name.upper()} 1 "" "{ask("--version").strip()}"', ".SH NAME"]
    lines += [f"{name} \\- {roff(purpose)[2:]}", ".SH SYNOPSIS", roff(usage.removeprefix("Usage:"))]
    lines += [f".SH {heading}", *(f".TP\n.B {roff(key)}\n{roff(help)}" for key, help in items), ""]
    return "\n".join(lines) + ENDING.format(pages=", ".join(f"{other}(1)" for other in others))


def main() -> None:
    folder = Path(sys.argv[2])
    folder.mkdir(exist_ok=True)
    overview = ask("--help")
    commands = re.findall(r"^  (\w+) +(.*)", overview, re.M)
    for command, _ in commands:
        text, name = ask(command, "--help"), f"wattpath-{command}"
        options = re.findall(r"^ {2,6}(-\S+(?: \S+)*)((?:.*\n {8})*.*)", text, re.M)
        (folder / f"{name}.1").write_text(page(name, text, "OPTIONS", options, ["wattpath"]))
    pages = [f"wattpath-{command}" for command, _ in commands]
    (folder / "wattpath.1").write_text(page("wattpath", overview, "COMMANDS", commands, pages))


if __name__ == "__main__":
    main()
