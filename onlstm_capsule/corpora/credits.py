"""The corpora behind a model, as its config records them, and the licence that follows."""

from collections.abc import Mapping
from typing import Any

from onlstm_capsule.configuration.corpus_spec import OWN_TABLE, Credit, load_spec, spec_names
from onlstm_capsule.configuration.schema import CUSTOM

COMMERCIAL, NON_COMMERCIAL = "apache-2.0", "cc-by-nc-sa-4.0"


def stored_credits(config: Mapping[str, Any]) -> dict[str, Credit]:
    """Read the credits of the corpora that a model's config names.

    Ours are stored by name, and a user's with their credit, since the spec stays behind.
    """
    users_corpora = config.get("own_corpora") or {}

    def credit(name: str) -> Credit:
        if name in users_corpora:
            return Credit.model_validate(users_corpora[name])
        return load_spec(name).as_credit() if name in spec_names() else OWN_TABLE

    return {name: credit(name) for name in config.get("trained_on", ())}


def credit_fields(credits: Mapping[str, Credit]) -> dict[str, Any]:
    """Give the fields that store these credits in a config."""
    ours = (*spec_names(), CUSTOM)
    users_corpora = {
        name: credit.model_dump() for name, credit in credits.items() if name not in ours
    }
    return {
        "trained_on": list(credits),
        **({"own_corpora": users_corpora} if users_corpora else {}),
    }


def with_own_table(config: Mapping[str, Any]) -> tuple[dict[str, Credit], dict[str, Any]]:
    """Give the credits of a model that has gone on to learn a user's rows, and their fields."""
    credits = stored_credits(config) | {CUSTOM: OWN_TABLE}
    return credits, credit_fields(credits)


def model_licence(credits: Mapping[str, Credit]) -> str | None:
    """Choose the licence that the corpora allow, or None if one of theirs is unknown."""
    if any(credit.is_non_commercial for credit in credits.values()):
        return NON_COMMERCIAL
    is_open = credits and all(credit.allows_commercial_use for credit in credits.values())
    return COMMERCIAL if is_open else None
