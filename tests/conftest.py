"""Options that the whole test suite shares."""

import pytest


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run every conformance check")
    parser.addoption("--device", default="cpu", help="the glasstorch device to hold to PyTorch")
    parser.addoption("--programs", type=int, default=400, help="runs of the state machine")


@pytest.fixture
def device(request):
    return request.config.getoption("--device")
