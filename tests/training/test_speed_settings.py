import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from onlstm_capsule.training.batching import EpochSampler
from onlstm_capsule.training.hardware import choose_precision


@pytest.fixture
def cpu_with(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    return lambda **flags: monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: flags)


def test_automatic_precision_follows_the_hardware(cpu_with):
    cpu_with(avx2=True, avx512_bf16=False)
    assert choose_precision("auto") == "fp32"
    cpu_with(avx512_bf16=True)
    assert (choose_precision("auto"), choose_precision("fp32")) == ("bf16", "fp32")


@pytest.mark.parametrize("native", [True, False])
def test_forcing_bf16_warns_only_where_it_is_emulated(cpu_with, caplog, native):
    cpu_with(avx512_bf16=native)
    assert choose_precision("bf16") == "bf16"
    assert ("40 times slower" in caplog.text) != native


@given(st.lists(st.integers(2, 99), min_size=1, max_size=200), st.integers(1, 9), st.booleans())
def test_an_epoch_holds_every_example_once(lengths, size, grouped):
    assert sorted(EpochSampler(lengths, size, grouped, 0, lambda: 0)) == [*range(len(lengths))]


def test_grouping_saves_padding_and_reorders_each_epoch():
    lengths = np.random.default_rng(0).integers(5, 100, size=2003)

    def order(grouped, epoch):
        return list(EpochSampler(lengths, 16, grouped, 0, lambda: epoch))

    def padded_share(indices):
        return lengths[indices[:2000]].reshape(-1, 16).max(axis=1).sum() * 16 / lengths.sum()

    assert padded_share(order(True, 0)) < 1.05 < 1.5 < padded_share(order(False, 0))
    assert order(True, 0) == order(True, 0) != order(True, 1)
