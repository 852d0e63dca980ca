"""A warning names the line of the program that caused it, whichever path the call took."""

import pytest

import glasstorch as torch

STATEMENTS = [
    "torch.ones(1).var()",
    "torch.ones(1, requires_grad=True).var(axis=0)",
    "torch.ones(2, dtype=torch.complex64).float()",
    "torch.range(0, 2)",
    "torch.ones(2).add_(2, torch.ones(2))",
    "torch.add(torch.ones(2), 1, out=torch.ones(3))",
    "torch.nn.MSELoss()(torch.ones(2, 1), torch.ones(2))",
    "(torch.ones(1, requires_grad=True) * 2).grad",
]


@pytest.mark.parametrize("statement", STATEMENTS)
def test_a_warning_points_at_the_caller(statement):
    with pytest.warns(UserWarning) as heard:
        exec(compile(statement, "program.py", "exec"), {"torch": torch})
    assert {each.filename for each in heard} == {"program.py"}
