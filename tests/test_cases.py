"""Each program in tests/cases prints on glasstorch exactly what it prints on PyTorch."""

import re
from pathlib import Path

import numpy as np
import pytest

import glasstorch

CASES = [
    pytest.param(program, printed, id=f"{path.stem}-{name}")
    for path in sorted(Path(__file__).with_name("cases").glob("*.txt"))
    for name, program, printed in re.findall(
        r"^### (\S+)\n(.*?)^--- prints\n(.*?)(?=^### |\Z)", path.read_text("utf-8"), re.M | re.S
    )
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("program", "printed"), CASES)
def test_case(program, printed, capsys):
    exec(program, {"torch": glasstorch, "np": np, "__name__": "__main__"})
    assert capsys.readouterr().out.rstrip() == printed.rstrip()
