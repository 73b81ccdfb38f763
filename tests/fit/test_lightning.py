"""Our modules under a user's own Trainer, and Lightning's options on the command line."""

import inspect
from dataclasses import is_dataclass
from pathlib import Path

import pandas as pd
import pytest
import torch
from lightning.pytorch import Trainer
from lightning.pytorch.callbacks import EarlyStopping, ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger
from torch.optim.lr_scheduler import StepLR
from torch.testing import assert_close

from graphood.adapt.align import Align
from graphood.adapt.goat.module import Goat, GoatModule
from graphood.data.module import GraphDataModule
from graphood.data.shifts.label import LabelShift
from graphood.data.sources.synthetic import Synthetic
from graphood.detect.fusion.detector import Fusion
from graphood.detect.gold.detector import GoldDetector
from graphood.detect.gold.module import Gold, Imitation, Separation, WarmUp
from graphood.errors import GraphoodError
from graphood.fit.supervised import Supervised
from graphood.nn.backbones import GCN
from graphood.nn.ldm import LatentDiffusion
from graphood.nn.vae import VAE
from tests.helpers import SMALL

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:lightning")
MODULES = {  # each with its steps in three rounds, and a figure that it logs
    "gold": (lambda b, **k: Gold(b, warmup=WarmUp(20), imitation=Imitation(5, 2), rounds=3, **k), 44, "loss/energy"),
    "supervised": (lambda b, **k: Supervised(b, Fusion(), epochs=50, **k), 50, "loss/classification"),
    "goat": (lambda b, **k: GoatModule(b, Goat(lr=0.001, steps=30, patience=1), **k), 30, "adapt/symmetry"),
}
each_module = pytest.mark.parametrize("name", MODULES)


def made(name, **options):
    torch.manual_seed(0)
    return MODULES[name][0](GCN(16, 3), **options), GraphDataModule(Synthetic(300, 8, 16, 3, 0.8, 2.0))


def trainer(**options):
    quiet = {"enable_progress_bar": False, "enable_model_summary": False, "logger": CSVLogger(".", version=0)}
    return Trainer(accelerator="cpu", **quiet | options)


@each_module
@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed"])
def test_a_plain_trainer_fits_logs_saves_validates_tests_and_predicts(name, precision):
    (module, data), own, (_, steps, key) = made(name), trainer(precision=precision), MODULES[name]
    own.validate(module, data, verbose=False)  # it must leave nothing that training cannot use
    own.fit(module, data)
    assert own.global_step == steps
    assert pd.read_csv("lightning_logs/version_0/metrics.csv")[key].count() == 3
    (tested,) = own.test(module, data, verbose=False)
    ((logits, score),) = own.predict(module, data)
    assert_close(logits, module.eval()(data.graphs[0].to_pyg()), atol=1e-4, rtol=0)
    assert name == "goat" or (tested["test/accuracy"] > 0.8 and score.shape == (300,))
    assert own.validate(module, data, ckpt_path="best", verbose=False)[0].keys() == {"val/loss", "val/accuracy"}


@each_module
def test_max_steps_is_exact(name):
    own = trainer(max_steps=23)
    own.fit(*made(name))
    assert own.global_step == 23


@each_module
def test_a_users_checkpoint_resumes_to_the_same_weights(name):
    whole, data = made(name)
    trainer(callbacks=[ModelCheckpoint("kept", "{epoch}", save_top_k=-1)]).fit(whole, data)
    resumed, data = made(name)
    torch.rand(9)
    trainer().fit(resumed, data, ckpt_path="kept/epoch=0.ckpt")
    assert_close(resumed.snapshot(), whole.snapshot(), atol=0, rtol=0)


@each_module
def test_early_stopping_and_schedulers(name):
    own = trainer(max_epochs=9, callbacks=[EarlyStopping("val/loss", min_delta=1e9, patience=1)])
    own.fit(*made(name, scheduler=lambda optimizer: StepLR(optimizer, 1, 0.5)))
    group = own.optimizers[-1].param_groups[0]
    assert (own.current_epoch, group["lr"] / group["initial_lr"]) == (2, 0.25)


def test_a_shift_is_measured_in_the_test(job):
    shifted = job(*SMALL, "shift=label")
    assert isinstance(shifted.shift, LabelShift)
    data = GraphDataModule(shifted.dataset, shifted.shift)
    module = Supervised(GCN(16, len(data.development.class_names)), epochs=40)
    (own := trainer()).fit(module, data)
    assert own.test(module, data, verbose=False)[0]["test/label/auroc"] > 0.7
    with pytest.raises(GraphoodError, match="precision=64-true"):
        trainer(precision=64).fit(module, data)


def test_the_constructors_defaults_are_the_configs(job):
    gold, goat = (job("isolated_nodes=keep").description.config, job(entry="adapt").description.config["adapter"])
    fusion, method = job("method=fusion").description.config["method"], gold["method"]
    nodes = {Gold: method, Supervised: fusion, Fusion: fusion["detector"], Goat: goat, GCN: gold["backbone"]}
    nodes |= {WarmUp: method["warmup"], Imitation: method["imitation"], Separation: method["separation"]}
    nodes |= {GoldDetector: method["detector"], LatentDiffusion: method["generator"]}
    nodes[VAE] = job("generator=vae").description.config["generator"]
    nodes[Align] = job("adapter=align", entry="adapt").description.config["adapter"]
    for kind, node in nodes.items():
        parameters = inspect.signature(kind.__init__).parameters
        defaults = vars(kind()) if is_dataclass(kind) else {name: one.default for name, one in parameters.items()}
        plain = {key: value for key, value in node.items() if key[0] != "_" and not isinstance(value, dict)}
        assert plain == {key: defaults[key] for key in plain}


def test_options_callbacks_and_loggers_pass_through_the_command_line(job):
    stop = {"_target_": "lightning.pytorch.callbacks.EarlyStopping", "monitor": "val/loss", "min_delta": 1e9}
    options = [f"+callbacks.stop.{key}={value}" for key, value in stop.items()]
    options += ["+callbacks.keep._target_=lightning.pytorch.callbacks.ModelCheckpoint", "adapter.patience=1"]
    run = job(*SMALL, *options, "shift.targets=1", "plots=none", "logger=csv", entry="adapt")
    run.run()
    log = pd.read_csv(run.output_dir / "metrics.csv")
    assert (log["loss/classification"].count(), log["adapt/symmetry"].count()) == (4, 4)
    assert [path.name for path in run.output_dir.glob("checkpoints/*")] == ["epoch=3-step=80.ckpt"]

    run = job(*SMALL, "+trainer.max_steps=7", "plots=none", "logger=tensorboard", options[-2])
    run.run()
    assert [path.name for path in run.output_dir.rglob("epoch*")] == ["epoch=0-step=7.ckpt"]
    assert b"energy/after_detector/real" in next(run.output_dir.glob("tensorboard/events*")).read_bytes()
    assert not Path("lightning_logs").exists()


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("+trainer.gradient_clip_val=1", "trainer.gradient_clip_val needs automatic"),
        ("+trainer.accumulate_grad_batches=2", "trainer.accumulate_grad_batches needs automatic"),
        ("+trainer.max_step=2", "did you mean max_steps"),
        ("+trainer.precision=bf16-true", "trainer.precision=bf16-true"),
        ("+trainer.strategy=none", "Lightning refuses"),
        ("+callbacks.mine=3", "a Lightning callback"),
    ],
)
def test_what_cannot_work_is_named(refused, option, message):
    assert message in refused(*SMALL, option)
