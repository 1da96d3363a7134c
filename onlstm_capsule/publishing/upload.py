"""Uploading a staged folder as one commit."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi
from huggingface_hub.errors import HfHubHTTPError

from onlstm_capsule.errors import InputError, first_line
from onlstm_capsule.publishing.staging import WEIGHT_PATTERNS


@dataclass(frozen=True)
class Upload:
    url: str
    commit: str


def upload(folder: Path, repo_id: str, repo_type: str, private: bool, branch: str | None) -> Upload:
    """Create what is missing, and commit. The commit is atomic, so any failure can be retried."""
    api = HfApi()
    files = sorted(path.name for path in folder.iterdir())
    with _explained(repo_id):
        url = api.create_repo(
            repo_id,
            repo_type=repo_type,
            private=private or None,
            exist_ok=True,
            space_sdk="gradio" if repo_type == "space" else None,
        )
        if private and not api.repo_info(repo_id, repo_type=repo_type).private:
            raise InputError(
                f"{url} exists and is public, so --private uploaded nothing to it. "
                "Make it private in its settings, or choose another name."
            )
        if branch:
            api.create_branch(repo_id, branch=branch, repo_type=repo_type, exist_ok=True)
        # transformers would load an earlier single file in preference to new shards.
        stale_weights = [
            name
            for name in api.list_repo_files(repo_id, repo_type=repo_type, revision=branch)
            if name not in files and "/" not in name
            if any(PurePosixPath(name).match(pattern) for pattern in WEIGHT_PATTERNS)
        ]
        commit = api.create_commit(
            repo_id,
            [
                *(CommitOperationAdd(name, folder / name) for name in files),
                *(CommitOperationDelete(name) for name in stale_weights),
            ],
            commit_message=f"Publish the {repo_type} with onlstm-capsule",
            repo_type=repo_type,
            revision=branch,
        )
    return Upload(str(url), commit.oid)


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
