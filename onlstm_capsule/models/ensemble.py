"""A model that is the mean of others, which one small file names."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ValidationError

from onlstm_capsule.errors import InputError
from onlstm_capsule.files import read_json, write_json
from onlstm_capsule.models.model import Model, TorchModel
from onlstm_capsule.models.records import ENSEMBLE_FORMAT, Blend, EnsembleRecord

RECORD_FILE = "ensemble.json"
ENSEMBLE_FILES = (RECORD_FILE, "config.json")
MEMBER_PREFIX = "member-"
# How far under every threshold, in log-odds, `--first` must put a window to clear it.
FIRST_MARGIN = 2.0


@dataclass(frozen=True)
class Ensemble(Model):
    """A set of models with the same labels and text rules, whose logits are blended."""

    models: tuple[Model, ...]
    settings: Blend

    @property
    def members(self) -> tuple[Model, ...]:
        return self.models

    @property
    def blend(self) -> Blend:
        return self.settings

    @property
    def is_public(self) -> bool:
        return all(member.is_public for member in self.models)

    def with_members(self, members: Sequence[Model]) -> Model:
        return replace(self, models=tuple(members))

    def write_published(self, folder: Path) -> bool:
        if self.is_public:
            write_ensemble(folder, [member.name for member in self.models], self.settings)
        return self.is_public

    def prefers_gpu(self, fp32: bool = False) -> bool:
        return any(member.prefers_gpu(fp32) for member in self.models)

    def in_pytorch(self, advice: str) -> TorchModel:
        names = ", ".join(member.name for member in self.models)
        raise InputError(
            f"{self} is an ensemble, which has no weights of its own. "
            f"Give one of its members: {names}."
        )


def ensemble_of(
    name: str, members: Sequence[Model], blend: Blend, folder: Path | None = None
) -> Model:
    """Join single models into an ensemble."""
    if nested := next((member for member in members if member.blend), None):
        raise InputError(f"{nested} is an ensemble already, and cannot be a member of another.")
    return Ensemble(name, folder, tuple(members), blend)


def with_first(model: Model, first: Model) -> Model:
    """Make the ensemble of `--first`, which has the thresholds of `model`."""
    name = f"{first.short_name}+{model.short_name}"
    return ensemble_of(name, (first, model), Blend(margin=FIRST_MARGIN))


def read_ensemble(name: str, folder: Path, resolve_member: Callable[[str], Model]) -> Model:
    """Open the ensemble in `folder`."""
    try:
        record = EnsembleRecord.model_validate(content := read_json(path := folder / RECORD_FILE))
    except ValidationError as error:
        if isinstance(content, dict) and content.get("format", ENSEMBLE_FORMAT) != ENSEMBLE_FORMAT:
            raise InputError(
                f"{folder} was made by a later release. Upgrade onlstm-capsule."
            ) from error
        fault = error.errors()[0]
        raise InputError(f"{path}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}.") from error
    blend = Blend(**record.model_dump(include={*Blend.model_fields}))
    return ensemble_of(name, [resolve_member(member) for member in record.members], blend, folder)


def write_ensemble(folder: Path, members: Sequence[str], blend: Blend) -> None:
    """Write the ensemble's file, and a config that tells transformers' loaders what it is."""
    record = EnsembleRecord(members=list(members), **blend.model_dump())
    write_json(folder / RECORD_FILE, record.model_dump(mode="json"))
    # transformers quotes a model type that it does not know, before it would run any code.
    refusal = f"an ensemble, which transformers cannot load; load a member: {', '.join(members)}"
    write_json(folder / "config.json", {"model_type": refusal})


def member_names(count: int) -> list[str]:
    """Name the folders of an ensemble that holds its members itself."""
    return [f"{MEMBER_PREFIX}{number}" for number in range(1, count + 1)]
