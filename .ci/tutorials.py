"""Execute tutorials: `python .ci/tutorials.py PAGE.md…`.

Each page runs in an empty temporary directory. A code block with `title="NAME"` is written to the
file NAME. Other `sh` and `python` blocks are executed in order, the latter in one namespace.
"""

import contextlib
import re
import subprocess
import sys
import tempfile
from pathlib import Path

CODE_BLOCK_PATTERN = re.compile(
    r'^```(\w+)(?: title="(\S+)")?\n(.*?)^```', re.MULTILINE | re.DOTALL
)


def run_tutorial(page_path: Path) -> None:
    code_blocks = CODE_BLOCK_PATTERN.findall(page_path.read_text(encoding="utf-8"))
    namespace: dict[str, object] = {}
    with tempfile.TemporaryDirectory() as working_directory, contextlib.chdir(working_directory):
        for language, file_name, code in code_blocks:
            if file_name:
                Path(file_name).write_text(code, encoding="utf-8")
            elif language == "sh":
                subprocess.run(["bash", "-ec", code], check=True)
            elif language == "python":
                exec(compile(code, page_path, "exec"), namespace)


for argument in sys.argv[1:]:
    run_tutorial(Path(argument).resolve())
