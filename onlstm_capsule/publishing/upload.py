"""Uploading a staged folder as one commit."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi
from huggingface_hub.errors import HfHubHTTPError

from onlstm_capsule.errors import InputError, first_line
from onlstm_capsule.files import read_json
from onlstm_capsule.models.checkpoint import WEIGHT_PATTERNS
from onlstm_capsule.models.export import EXPORT_FILES, HUB_FOLDER, RECORD_FILE

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Upload:
    """A repo's address, and the commit that was made in it."""

    url: str
    commit: str


def files_in(folder: Path) -> list[str]:
    """List a folder's files at any depth, by their relative paths."""
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


def create_repo(repo_id: str, repo_type: str, private: bool) -> str:
    """Create a repo, and give its address. One that exists keeps its visibility."""
    api = HfApi()
    with _explained(repo_id):
        url = api.create_repo(
            repo_id,
            repo_type=repo_type,
            private=private or None,
            exist_ok=True,
            space_sdk="static" if repo_type == "space" else None,
        )
        if private and not api.repo_info(repo_id, repo_type=repo_type).private:
            raise InputError(
                f"{url} exists and is public, so nothing was uploaded to it. "
                "Make it private in its settings, choose another name, or pass --public."
            )
    return str(url)


def upload(
    folder: Path,
    repo_id: str,
    repo_type: str,
    private: bool,
    branch: str | None,
    source_digest: str | None = None,
) -> Upload:
    """Create what is missing, and commit. The commit is atomic, so any failure can be retried.

    An export in the repo is removed if it is of another model than `source_digest`.
    """
    api = HfApi()
    files = files_in(folder)
    url = create_repo(repo_id, repo_type, private)
    with _explained(repo_id):
        if branch:
            api.create_branch(repo_id, branch=branch, repo_type=repo_type, exist_ok=True)
        others = {*api.list_repo_files(repo_id, repo_type=repo_type, revision=branch)} - {*files}
        # transformers would load an earlier single file in preference to new shards.
        stale = [
            name
            for name in sorted(others)
            if "/" not in name and any(map(PurePosixPath(name).match, WEIGHT_PATTERNS))
        ]
        if source_digest and (record := f"{HUB_FOLDER}/{RECORD_FILE}") in others:
            published = read_json(Path(api.hf_hub_download(repo_id, record, revision=branch)))
            if published.get("source_digest") != source_digest:
                logger.warning("The repo's export is of other weights, so this commit removes it.")
                stale += sorted(others & {f"{HUB_FOLDER}/{name}" for name in EXPORT_FILES})
        commit = api.create_commit(
            repo_id,
            [
                *(CommitOperationAdd(name, folder / name) for name in files),
                *(CommitOperationDelete(name) for name in stale),
            ],
            commit_message=f"Publish the {repo_type} with onlstm-capsule",
            repo_type=repo_type,
            revision=branch,
        )
    return Upload(url, commit.oid)


@contextmanager
def _explained(repo_id: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # The client's three transports share no narrower class.
        # The large-file upload wraps what went wrong in a RuntimeError.
        cause = error.__cause__ or error if isinstance(error, RuntimeError) else error
        raise InputError(f"{_describe(cause, repo_id)} It is safe to run this again.") from error


def _describe(error: BaseException, repo_id: str) -> str:
    if not isinstance(error, HfHubHTTPError):
        return f"The connection to the Hub failed while publishing {repo_id}: {first_line(error)}"
    status = error.response.status_code
    advice = {
        401: " The token is not valid: run `hf auth login`.",
        403: " The token needs write access to that namespace.",
    }
    reason = (error.server_message or error.response.reason_phrase).rstrip(".")
    return f"The Hub refused {repo_id} with status {status}: {reason}.{advice.get(status, '')}"
