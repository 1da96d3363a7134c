import os
import re
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import TrainingArguments

from onlstm_capsule.configuration.schema import TrainingSettings
from onlstm_capsule.cores import default_threads, limit_torch_threads
from onlstm_capsule.models.evidence import describe_software
from onlstm_capsule.training import trainer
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


def test_bf16_is_for_the_device_in_use_and_needs_fast_kernels(cpu_with, monkeypatch):
    cpu_with(bf16=True)
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    assert choose_precision("auto") == "fp32"
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: True)
    assert choose_precision("auto") == "bf16"
    monkeypatch.setenv("ACCELERATE_USE_CPU", "true")
    assert choose_precision("auto") == "fp32"


def test_several_gpus_without_a_launcher_keep_the_batch_size(monkeypatch, tmp_path):
    def on_four_gpus(**options):
        arguments = TrainingArguments(**options)
        arguments._n_gpu = 4
        return arguments

    monkeypatch.setattr(trainer, "TrainingArguments", on_four_gpus)
    assert trainer.build_arguments(TrainingSettings(batch_size=16), tmp_path).train_batch_size == 16


def test_threads_keep_within_a_containers_quota(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS")
    monkeypatch.setattr("joblib.externals.loky.backend.context._cpu_count_cgroup", lambda _: 1)
    torch.set_num_threads(2)
    limit_torch_threads()
    assert default_threads() == torch.get_num_threads() == 1


@pytest.mark.slow
def test_idle_training_threads_sleep():
    environment = {k: v for k, v in os.environ.items() if k != "OMP_WAIT_POLICY"}
    code = "import onlstm_capsule.training.run"
    result = subprocess.run(
        [sys.executable, "-c", code],
        env=environment | {"OMP_DISPLAY_ENV": "verbose"},
        capture_output=True,
        text=True,
    )
    assert "OMP_WAIT_POLICY" in result.stderr and not re.search(
        "GOMP_SPINCOUNT = '[1-9]", result.stderr
    )


def test_a_run_needs_no_git(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert describe_software()["commit"] is None
