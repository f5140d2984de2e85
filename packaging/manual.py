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


def item(key: str, help: str) -> str:
    return f".TP\n.B {roff(key)}\n{roff(help)}"


def options(text: str) -> list[str]:
    """Each block of options after the first keeps its heading."""
    lines: list[str] = []
    for block in text.split("\n\n")[2:]:
        if lines:
            lines.append(f".SS {roff(block.splitlines()[0].removesuffix(':'))}")
        found = re.findall(r"^ {2,6}(-\S+(?: \S+)*)((?:.*\n {8})*.*)", block, re.M)
        lines += [item(*option) for option in found]
    return lines


def page(name: str, text: str, heading: str, items: list[str], others: list[str]) -> str:
    usage, purpose = text.split("\n\n")[:2]
    lines = [f'.TH {name.upper()} 1 "" "{ask("--version").strip()}"', ".SH NAME"]
    lines += [f"{name} \\- {roff(purpose)[2:]}", ".SH SYNOPSIS", roff(usage.removeprefix("Usage:"))]
    lines += [f".SH {heading}", *items, ""]
    return "\n".join(lines) + ENDING.format(pages=", ".join(f"{other}(1)" for other in others))


def main() -> None:
    folder = Path(sys.argv[2])
    folder.mkdir(exist_ok=True)
    overview = ask("--help")
    commands = re.findall(r"^  (\w+) +(.*)", overview, re.M)
    for command, _ in commands:
        text, name = ask(command, "--help"), f"wattpath-{command}"
        (folder / f"{name}.1").write_text(page(name, text, "OPTIONS", options(text), ["wattpath"]))
    pages = [f"wattpath-{command}" for command, _ in commands]
    items = [item(*command) for command in commands]
    (folder / "wattpath.1").write_text(page("wattpath", overview, "COMMANDS", items, pages))


if __name__ == "__main__":
    main()
