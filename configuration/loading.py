"""From a recipe's name or file, and `KEY=VALUE` changes, to a checked `Recipe`."""

import difflib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, cast, get_args

import yaml
from pydantic import ValidationError

from onlstm_capsule.configuration.schema import MixedCorpus, Recipe, Section
from onlstm_capsule.errors import InputError

RECIPES = Path(__file__).parent / "recipes"
# Keys that hold names with a value each, so `--set` may give one entry.
_MIXTURE = "data.mixture"
_MAPPINGS = (
    "data.copies",
    _MIXTURE,
    "training.class_weights",
    "training.logit_offsets",
    "training.arguments",
)
_ARCHITECTURE = "model.architecture="
_CNN, _CAPSULES = ("conv_", "k_max"), ("num_capsules", "capsule_dim", "routing_")
_EITHER_HEAD = (*_CNN, *_CAPSULES, "onlstm_", "num_feature_layers", "use_pooler_output")
_FOREIGN_HEAD_KEYS = {
    "cnn_onlstm": _CAPSULES,
    "onlstm_capsule": _CNN,
    "pooler": _EITHER_HEAD,
    "stock": _EITHER_HEAD,
}


class _Loader(yaml.SafeLoader):
    """Refuses a key given twice, of which PyYAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        if repeated := [key for key in keys if keys.count(key) > 1]:
            raise yaml.YAMLError(f"the key {repeated[0]} is given twice")
        return super().construct_mapping(node, deep)


def recipe_names() -> list[str]:
    """List the bundled recipes."""
    return sorted(path.stem for path in RECIPES.glob("*.yaml"))


def recipe_keys(section: type[Section] = Recipe, prefix: str = "") -> Iterator[str]:
    """Yield every dotted key of a recipe, sections included."""
    for name, field in section.model_fields.items():
        yield prefix + name
        for kind in (field.annotation, *get_args(field.annotation)):
            if kind in Section.__subclasses__():
                yield from recipe_keys(cast(type[Section], kind), f"{prefix}{name}.")


def load_recipe(name_or_path: str | Path, changes: Sequence[str] = ()) -> Recipe:
    """Read a recipe, apply changes to it, and check it.

    Args:
        name_or_path: A bundled recipe's name, or a YAML file.
        changes: Each is `KEY=VALUE`, as for `train --set`.

    Example:
        ```python
        recipe = load_recipe("ami", ["training.epochs=2"])
        ```
    """
    source = str(name_or_path)
    path = RECIPES / f"{source}.yaml" if source in recipe_names() else Path(source)
    if not path.is_file():
        nearest = difflib.get_close_matches(source, recipe_names(), n=1)
        hint = f" Did you mean {nearest[0]}?" if nearest else ""
        raise InputError(
            f"{source} is neither a recipe nor a file.{hint} "
            f"The recipes are {', '.join(recipe_names())}."
        )
    settings = parse_yaml(path.read_bytes(), source)
    if not isinstance(settings, dict):
        raise InputError(f"{source}: a recipe has the sections model, data and training.")
    settings.setdefault("name", path.stem)
    # First, so that a key of the head that is given with it is checked, and not dropped.
    for change in sorted(changes, key=lambda change: not change.startswith(_ARCHITECTURE)):
        _apply(settings, change)
        for stage in _stages_that_set(settings, change):
            _apply(stage, change)
        if change.startswith(_ARCHITECTURE):
            _drop_other_heads_keys(settings["model"])
    try:
        return Recipe.model_validate(settings)
    except ValidationError as error:
        faults = dict.fromkeys(_describe(fault) for fault in error.errors())
        raise InputError(f"Recipe {source}: " + "\n".join(faults)) from error


def dump_recipe(recipe: Recipe) -> str:
    """Write a recipe as YAML that `load_recipe` reads back."""
    return yaml.safe_dump(recipe.model_dump(exclude_none=True), sort_keys=False)


def parse_yaml(content: str | bytes, source: str) -> Any:
    """Parse YAML, and name its `source` in the error if it is not valid."""
    try:
        return yaml.load(content, _Loader)
    except yaml.YAMLError as error:
        raise InputError(f"{source}: not valid YAML: {' '.join(str(error).split())}") from error


def _apply(settings: dict[str, Any], change: str) -> None:
    key, equals, value = change.partition("=")
    if not equals:
        raise InputError(f"--set takes KEY=VALUE, such as training.epochs=2, got {change!r}.")
    key = key.strip()
    if key not in recipe_keys() and not key.startswith(tuple(f"{name}." for name in _MAPPINGS)):
        raise InputError(_unknown_key(key))
    # The third part may hold a dot, as a label's name or a spec's file does.
    *sections, name = key.split(".", maxsplit=2)
    corpus, _, last = name.rpartition(".")
    if key.startswith(_MIXTURE) and corpus and last in MixedCorpus.model_fields:
        sections, name = [*sections, corpus], last
    for section in sections:
        if settings.get(section) is None:
            settings[section] = {}
        if not isinstance(settings := settings[section], dict):
            raise InputError(f"The recipe's {section} must hold keys and values.")
    settings[name] = parse_yaml(value, f"--set {key}")


def _stages_that_set(settings: dict[str, Any], change: str) -> Iterator[dict[str, Any]]:
    """A change must reach these too, or their own value would hide it."""
    section, key, *_ = [*change.partition("=")[0].strip().split("."), ""]
    for stage in settings["stages"] if isinstance(settings.get("stages"), list) else ():
        keys = stage.get(section) if isinstance(stage, dict) else None
        if isinstance(keys, dict) and (not key or key in keys or section not in settings):
            yield stage


def _drop_other_heads_keys(model: dict[str, Any]) -> None:
    if isinstance(head := model.get("head"), dict):
        foreign = _FOREIGN_HEAD_KEYS.get(str(model["architecture"]), ())
        model["head"] = {k: v for k, v in head.items() if not str(k).startswith(foreign)}


def _unknown_key(key: str) -> str:
    def likeness(known: str) -> tuple[float, float]:
        # The last part counts first, so that a key in the wrong section finds its home.
        last_parts = key.rpartition(".")[2].lower(), known.rpartition(".")[2]
        return (
            difflib.SequenceMatcher(None, *last_parts).ratio(),
            difflib.SequenceMatcher(None, key, known).ratio(),
        )

    return f"Unknown key {key}. Did you mean {max(recipe_keys(), key=likeness)}?"


def _describe(fault: Any) -> str:
    parts = [str(part) for part in fault["loc"]]
    if ".".join(parts[:2]) == _MIXTURE and len(parts) > 3:
        keys = f" The keys are {', '.join(MixedCorpus.model_fields)}."
        return (
            f"{'.'.join(parts[:4])}: {fault['msg']}.{keys * (fault['type'] == 'extra_forbidden')}"
        )
    if fault["type"] == "extra_forbidden":
        return _unknown_key(".".join(parts))
    # Pydantic appends list positions and the members of a union to the key.
    while len(parts) > 1 and ".".join(parts) not in recipe_keys():
        parts.pop()
    got = "" if isinstance(fault["input"], dict) else f", got {fault['input']!r}"
    reason = fault["msg"].removeprefix("Value error, ")
    return f"{'.'.join(parts) or 'keys in conflict'}: {reason}{got}."
