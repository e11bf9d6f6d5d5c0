"""Recognize sltsim's output files by name and content, where there is no manifest.

Release 0.1.0 wrote no manifests, and a user can delete them with ``status/``.
"""

import re
from pathlib import Path

REPORT_FILE_NAMES = ("report.html", "verdicts.csv", "verdicts.tex", "overview.png", "overview.pdf")
STUDY_FILE_NAME = re.compile(
    r"(verdicts|summary|formulas|diagnostics|criteria|choices|methods)\.csv"
    r"|(invariants|criteria|choices|switches|(losses|tempering|laws|temperature)(_\d\d)?"
    r"|(posteriors(_\d\d)?|sample)_n[\d.e+]+)\.(png|pdf)"
)
_HEADER_BYTE_COUNT = 1024
_HEADER_PATTERNS = {
    ".html": rb".*<title>sltsim report</title>",
    ".csv": rb"(study,model,)?arguments,|formula,complexity,",
    ".tex": rb"% Needs \\usepackage\{booktabs,longtable\}\.\n",
    ".png": rb"\x89PNG.*Software\x00Matplotlib.*pHYs\x00\x00\x17\x12",  # 150 dpi
}


def has_signature(path: Path) -> bool:
    """Return whether the file at `path` has the content that sltsim gives a file of its type."""
    if path.is_symlink() or not path.is_file():
        return False
    if path.suffix == ".pdf":
        content = path.read_bytes()
        is_undated_figure = b"Matplotlib" in content and b"/CreationDate" not in content
        return is_undated_figure and has_signature(path.with_suffix(".png"))
    with path.open("rb") as file:
        header = file.read(_HEADER_BYTE_COUNT)
    return re.match(_HEADER_PATTERNS[path.suffix], header, re.DOTALL) is not None
