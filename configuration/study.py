"""A study's file of arms and seeds, and the runs that it asks for."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from onlstm_capsule.configuration.loading import load_recipe, parse_yaml, recipe_keys, recipe_names
from onlstm_capsule.configuration.schema import Name, Recipe, Whole
from onlstm_capsule.errors import InputError

MAX_RUNS = 1000
_ARM_NAME = re.compile(r"\w[\w.+-]{0,63}")


class _Arm(BaseModel):
    model_config = ConfigDict(extra="forbid")

    recipe: Name | None = None
    seeds: Annotated[list[Whole], Field(min_length=1)] | None = None
    set: dict[str, Any] = {}


class _Study(_Arm):
    """Its own recipe, seeds and changes are each arm's defaults."""

    arms: Annotated[dict[Name, _Arm | None], Field(min_length=1)]


@dataclass(frozen=True)
class PlannedRun:
    """One run of a study: an arm's recipe at one seed."""

    arm: str
    recipe: Recipe

    @property
    def path(self) -> Path:
        """The run's folder, within the study's."""
        return Path(self.arm, f"seed-{self.recipe.training.seed}")


def load_study(path: str | Path) -> list[PlannedRun]:
    """Read a study's file, and list its runs.

    Every arm's first seed comes before any second one, so that a part of a study is of use.
    """
    study = _read(path := Path(path))
    arms = {name: arm or _Arm() for name, arm in study.arms.items()}
    if (count := sum(len(arm.seeds or study.seeds or [0]) for arm in arms.values())) > MAX_RUNS:
        raise InputError(f"{path} asks for {count:,} runs, and the limit is {MAX_RUNS:,}.")
    runs, folded = [], [name.casefold() for name in arms]
    for name, arm in arms.items():
        try:
            if not _ARM_NAME.fullmatch(name):
                raise InputError("A name takes up to 64 letters, digits and the signs _ . + -")
            if folded.count(name.casefold()) > 1:
                raise InputError("Another arm has this name, in another letter case.")
            recipes = _recipes(arm, study, path.parent)
        except InputError as error:
            raise InputError(f"{path}, arm {name}: {error}") from error
        runs += [(turn, PlannedRun(name, recipe)) for turn, recipe in enumerate(recipes)]
    return [run for _, run in sorted(runs, key=lambda pair: pair[0])]


def _read(path: Path) -> _Study:
    if not isinstance(content := parse_yaml(path.read_bytes(), str(path)), dict):
        raise InputError(f"{path}: a study has arms, and may have a recipe, seeds and set.")
    try:
        return _Study.model_validate(content)
    except ValidationError as error:
        fault = error.errors()[0]
        reason = {
            "extra_forbidden": "Unknown key. A recipe's keys go under set",
            "model_type": "An arm has the keys recipe, seeds and set",
        }.get(fault["type"], fault["msg"])
        raise InputError(f"{path}: {'.'.join(map(str, fault['loc']))}: {reason}.") from error


def _recipes(arm: _Arm, study: _Study, folder: Path) -> list[Recipe]:
    if (name := arm.recipe or study.recipe) is None:
        raise InputError("It names no recipe, and neither does the study.")
    source = name if name in recipe_names() else folder / name
    settings = dict(_dotted(study.set)) | dict(_dotted(arm.set))
    changes = [
        f"{key}={json.dumps(value, ensure_ascii=False, default=str)}"
        for key, value in settings.items()
    ]
    if (seeds := arm.seeds or study.seeds) is None:
        return [load_recipe(source, changes)]
    if "training.seed" in settings:
        raise InputError("Give either seeds or training.seed, not both.")
    if len(set(seeds)) < len(seeds):
        raise InputError(f"The seeds {seeds} repeat.")
    return [load_recipe(source, [*changes, f"training.seed={seed}"]) for seed in seeds]


def _dotted(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested keys as dotted ones, so that they change a section and do not replace it."""
    for name, value in settings.items():
        key = f"{prefix}{name}"
        if isinstance(value, dict) and any(k.startswith(f"{key}.") for k in recipe_keys()):
            yield from _dotted(value, f"{key}.")
        else:
            yield key, value
