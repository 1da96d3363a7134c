"""A Hub on loopback: enough of its API for the real client to push and to load."""

import base64
import hashlib
import json
import re
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

TOKEN = "hf_loopback"
PART_SIZE = 50_000
REPO = r"(?P<repo>[\w.-]+/[\w.-]+)"
API = rf"/api/(?P<kind>model|space)s/{REPO}"


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def is_large(path):
    return path.endswith((".safetensors", ".bin"))


def object_id(path, content):
    if is_large(path):
        return sha256(content)
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


@dataclass
class Repo:
    private: bool
    commits: dict = field(default_factory=lambda: {"0" * 40: {}})
    branches: dict = field(default_factory=lambda: {"main": "0" * 40})

    def sha(self, revision):
        return self.branches.get(revision or "main", revision)

    def files(self, revision="main"):
        return self.commits[self.sha(revision)]


class Hub(ThreadingHTTPServer):
    """`faults` maps a route's name to a status to answer with, or to "drop"."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.large_files, self.parts, self.faults = {}, {}, {}, {}
        self.calls, self.xet_bytes = [], 0


class Handler(BaseHTTPRequestHandler):
    ROUTES = (
        ("POST", r"/api/repos/create", "create"),
        ("POST", r"/api/validate-yaml", "accept"),
        ("POST", rf"{API}/branch/(?P<revision>.+)", "branch"),
        ("POST", rf"{API}/preupload/(?P<revision>.+)", "preupload"),
        ("POST", rf"{API}/commit/(?P<revision>.+)", "commit"),
        ("GET", rf"{API}/xet-write-token/.+", "xet_token"),
        ("GET", rf"{API}/tree/(?P<revision>[^/]+)", "tree"),
        ("GET", rf"{API}(/revision/(?P<revision>.+))?", "info"),
        ("POST", r".*\.git/info/lfs/objects/batch", "lfs_batch"),
        ("PUT", r"/storage/(?P<oid>\w+)/(?P<number>\d+)", "lfs_part"),
        ("POST", r"/storage/(?P<oid>\w+)", "lfs_complete"),
        ("POST", r"/storage/v1/xorbs/.*", "xet_xorb"),
        ("POST", r"/storage/(v1/)?shards", "xet_shard"),
        ("GET", rf"/{REPO}/resolve/(?P<revision>[^/]+)/(?P<path>.+)", "resolve"),
    )

    def log_message(self, *_):
        pass

    def route(self):
        hub, self.body = self.server, self.read_body()
        path, method = urlsplit(self.path).path, self.command.replace("HEAD", "GET")
        for route_method, pattern, name in self.ROUTES:
            if route_method == method and (match := re.fullmatch(pattern, path)):
                hub.calls.append(name)
                return self.serve(name, {k: v and unquote(v) for k, v in match.groupdict().items()})
        return self.missing("EntryNotFound")

    do_GET = do_HEAD = do_POST = do_PUT = route

    def read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def serve(self, name, arguments):
        if (fault := self.server.faults.get(name)) == "drop":
            return None
        writes = self.command == "POST" and not self.path.startswith(("/storage", "/api/validate"))
        if fault or (writes and self.headers.get("Authorization") != f"Bearer {TOKEN}"):
            return self.answer({"error": "Not allowed here"}, fault or 401)
        if "repo" in arguments:
            self.repo_id = arguments.pop("repo")
            self.repo = self.server.repos.get((arguments.pop("kind", "model"), self.repo_id))
            if self.repo is None:
                return self.missing("RepoNotFound")
            if (
                name != "branch"
                and self.repo.sha(arguments.get("revision")) not in self.repo.commits
            ):
                return self.missing("RevisionNotFound")
        return getattr(self, name)(**arguments)

    def answer(self, content, status=200, headers=()):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def missing(self, code):
        self.answer({"error": code}, 404, {"X-Error-Code": code})

    def accept(self):
        self.answer({})

    def create(self):
        request = json.loads(self.body)
        key = request.get("type", "model"), f"{request['organization']}/{request['name']}"
        status = 409 if key in self.server.repos else 200
        self.server.repos.setdefault(key, Repo(request.get("visibility") == "private"))
        prefix = "spaces/" if key[0] == "space" else ""
        self.answer({"url": f"{self.server.url}/{prefix}{key[1]}"}, status)

    def branch(self, revision):
        status = 409 if revision in self.repo.branches else 200
        self.repo.branches.setdefault(revision, self.repo.sha("main"))
        self.answer({}, status)

    def info(self, revision):
        siblings = [{"rfilename": path} for path in self.repo.files(revision)]
        facts = {"id": self.repo_id, "sha": self.repo.sha(revision), "private": self.repo.private}
        self.answer(facts | {"siblings": siblings})

    def tree(self, revision):
        self.answer(
            [
                {"type": "file", "path": path, "size": len(data), "oid": object_id(path, data)}
                for path, data in self.repo.files(revision).items()
            ]
        )

    def resolve(self, revision, path):
        headers = {"X-Repo-Commit": self.repo.sha(revision)}
        if (content := self.repo.files(revision).get(path)) is None:
            return self.answer({}, 404, headers | {"X-Error-Code": "EntryNotFound"})
        return self.answer(content, headers=headers | {"ETag": f'"{object_id(path, content)}"'})

    def preupload(self, revision):
        known = self.repo.files(revision)
        files = [
            {
                "path": path,
                "uploadMode": "lfs" if is_large(path) else "regular",
                "shouldIgnore": False,
                "oid": object_id(path, known[path]) if path in known else None,
            }
            for path in (file["path"] for file in json.loads(self.body)["files"])
        ]
        self.answer({"files": files})

    def lfs_batch(self):
        objects = json.loads(self.body)["objects"]
        for item in objects:
            if item["oid"] not in self.server.large_files:
                url = f"{self.server.url}/storage/{item['oid']}"
                numbers = range(1, -(-item["size"] // PART_SIZE) + 1)
                header = {"chunk_size": str(PART_SIZE)} | {str(n): f"{url}/{n}" for n in numbers}
                item["actions"] = {"upload": {"href": url, "header": header}}
        self.answer({"transfer": "multipart", "objects": objects})

    def lfs_part(self, oid, number):
        self.server.parts[oid, int(number)] = self.body
        self.answer(b"", headers={"ETag": sha256(self.body)})

    def lfs_complete(self, oid):
        numbers = [part["partNumber"] for part in json.loads(self.body)["parts"]]
        content = b"".join(self.server.parts[oid, number] for number in numbers)
        self.server.large_files[sha256(content)] = content
        self.answer({})

    def xet_token(self):
        url, expiry = f"{self.server.url}/storage", int(time.time()) + 3600
        headers = {
            "X-Xet-Cas-Url": url,
            "X-Xet-Access-Token": "x",
            "X-Xet-Token-Expiration": expiry,
        }
        self.answer({"casUrl": url, "accessToken": "x", "exp": expiry}, headers=headers)

    def xet_xorb(self):
        self.server.xet_bytes += len(self.body)
        self.answer({"was_inserted": True})

    def xet_shard(self):
        self.answer({"result": 1})

    def commit(self, revision):
        files = dict(self.repo.files(revision))
        for line in map(json.loads, self.body.splitlines()):
            value = line["value"]
            if line["key"] == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif line["key"] == "lfsFile" and self.server.xet_bytes:
                # Xet's chunks are not put together here, so the file stands as its hash.
                files[value["path"]] = value["oid"].encode()
            elif line["key"] == "lfsFile":
                files[value["path"]] = self.server.large_files[value["oid"]]
            elif line["key"] == "deletedFile":
                del files[value["path"]]
        sha = hashlib.sha1(self.body + self.repo.sha(revision).encode()).hexdigest()
        self.repo.commits[sha], self.repo.branches[revision] = files, sha
        self.answer(
            {"commitUrl": f"{self.server.url}/{self.repo_id}/commit/{sha}", "commitOid": sha}
        )
