"""Threads, archives and labelling tools' exports, as those services write them."""

import gzip
import json
import shutil

import pytest

from onlstm_capsule.errors import InputError
from onlstm_capsule.tables import json_files
from onlstm_capsule.tables.archives import open_archive
from onlstm_capsule.tables.columns import ReadOptions
from onlstm_capsule.tables.reader import open_table, read_rows
from tests.support import INPUTS, json_lines, read_csv, write_csv

THREAD = ["Bella domanda", "Sei un idiota", "Grazie a tutti"]
CHOICES = "annotations.0.result.0.value.choices"


def texts(path, column=None):
    return [row.text for row in read_rows(path, ReadOptions(column))]


def saved(folder, content):
    (path := folder / "a.json").write_text(json.dumps(content))
    return path


@pytest.mark.parametrize(
    ("name", "path", "expected", "skipped"),
    [
        ("nested-replies.json", "data.body", THREAD, False),
        ("thread.json", "data.body", THREAD, True),
        (
            "outbox.json",
            "object.content",
            ["<p>Buongiorno a tutti</p>", "<p>Sei un idiota</p>"],
            True,
        ),
        (
            "list-in-path.json",
            "data.0.comment.comment",
            ["GiÃ\xa0, Ã¨ la veritÃ\xa0", "Quella Ã¨ una puttana"],
            False,
        ),
    ],
)
def test_every_comment_is_read_and_what_is_none_is_counted(name, path, expected, skipped, caplog):
    assert texts(INPUTS / name, path) == expected
    assert ("left out: 1 of the objects" in caplog.text) == skipped


@pytest.mark.parametrize("key", ["replies", "Risposte", "child_comments", "discussione"])
def test_replies_are_read_at_any_depth_and_only_once(key, tmp_path):
    thread = {"id": 200, "text": "200", key: []}
    for number in reversed(range(200)):
        thread = {"id": number, "text": str(number), key: [thread]}
    rows = read_rows(saved(tmp_path, [thread]))
    assert [row.text for row in rows] == [str(number) for number in range(201)]
    assert not any(row.cells.get(key) for row in rows)


def test_youtubes_replies_are_read_though_their_path_is_shorter(tmp_path):
    top = {"snippet": {"topLevelComment": {"snippet": {"textOriginal": "uno"}}}}
    thread = top | {"replies": {"comments": [{"snippet": {"textOriginal": "due"}}]}}
    path = saved(tmp_path, {"items": [thread]})
    assert texts(path, "snippet.topLevelComment.snippet.textOriginal") == ["uno", "due"]


@pytest.mark.parametrize(
    ("name", "options", "counts"),
    [
        ("label-studio.csv", [], (6, 0)),
        ("label-studio.json", ["--text-column", "data.text", "--label-column", CHOICES], (6, 0)),
        ("partly-labelled.csv", [], (2, 2)),
        ("one-blank-label.csv", [], (3, 1)),
    ],
)
def test_a_labelling_tools_rows_are_scored_or_counted(cli, adapter, name, options, counts):
    report = json.loads(cli("evaluate", adapter, INPUTS / name, *options, "--json").out)
    assert (report["rows"], report["unlabelled"]) == counts
    if counts == (6, 0):
        assert [own["support"] for own in report["classes"].values()] == [3, 1, 1]


def test_a_task_that_nobody_labelled_is_not_harmless(cli, adapter, tmp_path):
    tasks = json.loads((INPUTS / "label-studio.json").read_bytes())
    tasks[0]["annotations"], tasks[4]["annotations"][0]["was_cancelled"] = [], True
    options = ["--text-column", "data.text", "--label-column", CHOICES, "--json"]
    assert json.loads(cli("evaluate", adapter, saved(tmp_path, tasks), *options).out)["rows"] == 4


def test_deep_json_is_refused_with_the_limit(cli, adapter, tmp_path):
    (deeper := tmp_path / "a.json").write_text("[" * 100_000)
    for path in (INPUTS / "deep.jsonl", deeper):
        result = cli("predict", adapter, path)
        assert result.status == 2 and "100 levels deep" in result.err


def test_a_small_gzip_of_countless_values_is_refused_unparsed(tmp_path, monkeypatch):
    (path := tmp_path / "a.json.gz").write_bytes(gzip.compress(b"[" + b"{}," * 11_000_000, 1))
    monkeypatch.setattr(json_files, "_DECODER", None)
    with pytest.raises(InputError, match="commas and brackets"):
        read_rows(path)


@pytest.mark.parametrize(("line", "column"), [('{"a": "b"}', None), ('{"a": {"b": 1}}', "a.c")])
def test_an_unknown_text_key_is_refused_before_the_file_is_read_to_its_end(line, column, tmp_path):
    (path := tmp_path / "a.jsonl").write_text(f"{line}\n" * 3000 + "{")
    with open_table(path, ReadOptions(column)) as table, pytest.raises(InputError) as refusal:
        list(table)
    assert "line 1: no column is named" in str(refusal.value)


def test_no_row_is_doubled_by_an_earlier_output_or_by_a_link(cli, adapter, tmp_path):
    (folder := tmp_path / "in" / "marzo").mkdir(parents=True)
    write_csv(folder / "a.csv", [["text"], ["uno"], ["due"]])
    (tmp_path / "in" / "ultimo").symlink_to(folder)
    for name in ("in/scored.csv", "in/again.jsonl"):
        assert cli("predict", adapter, tmp_path / "in", "--output", tmp_path / name).status == 0
    assert (
        len(json_lines((tmp_path / name).read_text()))
        == len(read_csv(tmp_path / "in/scored.csv"))
        == 2
    )
    archive = open_archive(f"{tmp_path}/in/**/a.csv", ReadOptions())
    assert [table.path for table in archive.tables] == [folder / "a.csv"]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_private_output_stays_private_when_it_is_replaced(cli, adapter, tmp_path, suffix):
    (output := tmp_path / f"out{suffix}").touch(0o600)
    assert cli("predict", adapter, "--text", "a", "--output", output, "--overwrite").status == 0
    assert output.stat().st_size and output.stat().st_mode & 0o777 == 0o600


def test_a_text_is_limited_by_its_characters_and_not_by_its_tokens(cli, adapter, tmp_path):
    table = write_csv(tmp_path / "a.csv", [["text"], ["a"], ["a"], ["ab " * 12_000]])
    result = cli("predict", adapter, table)
    assert result.status == 0 and len(result.out.splitlines()) == 3
    assert (
        "108,000 characters once spelt out"
        in cli("predict", adapter, "--text", "\ufdfa" * 6000).err
    )


FILES = INPUTS / "files"
INSULT = "Sei un idiota"
LIVE_CHAT = "replayChatItemAction.actions.0.addChatItemAction.item.liveChatTextMessageRenderer"


def texts_in(path, column=None):
    return [row.text for row in read_rows(path, ReadOptions(column))]


@pytest.mark.parametrize(
    ("name", "skipped"),
    [("envelope", 1), ("deleted-parent", 0), ("child-comments", 0), ("no-text", 1)],
)
def test_comments_are_found_by_their_shape(name, skipped, caplog, tmp_path):
    assert texts_in(shutil.copy(FILES / f"{name}.json", tmp_path)) == ["ciao", INSULT]
    assert ("left out: 1 of" in caplog.text) == bool(skipped)


@pytest.mark.parametrize(
    ("document", "texts", "skipped"),
    [
        ({"message": "OK", "data": {"items": [{"id": 1, "message": "a"}]}}, ["a"], 1),
        ({"id": 1, "message": "a", "kids": [{"id": 2, "message": "b"}]}, ["a", "b"], 0),
        ({"user": "x", "message": "a", "replies": [{"id": 2, "message": "b"}]}, ["a", "b"], 0),
        ({"text": "a", "kids": [{"gone": 1, "kids": [{"text": "b"}]}]}, ["a", "b"], 0),
        ({"text": "a #b", "tags": [{"text": "b", "at": 2}]}, ["a #b"], 0),
        ({"text": "a", "previews": [{"text": "b", "url": "", "title": ""}]}, ["a"], 1),
        ({"posts": [{"text": "a"}], "more": {"posts": [{"text": "b"}]}}, ["a", "b"], 0),
    ],
)
def test_every_text_is_scored_or_counted(document, texts, skipped, tmp_path, caplog):
    (path := tmp_path / "a.json").write_text(json.dumps(document))
    assert texts_in(path) == texts
    assert ("left out: 1 of" in caplog.text) == bool(skipped)


@pytest.mark.parametrize(
    ("name", "paths", "count"),
    [
        ("bluesky-thread.json", ["record.text", "post.record.text"], 4),
        ("twitch-chat.json", ["message.body"], 3),
        ("youtube.live_chat.json", ["message.runs", f"{LIVE_CHAT}.message.runs"], 3),
    ],
)
def test_a_text_inside_an_object_is_read_by_the_path_that_the_refusal_gives(name, paths, count):
    with pytest.raises(InputError, match=f"Pass --text-column {paths[0]}"):
        texts_in(FILES / name)
    first, *others = (texts_in(FILES / name, path) for path in paths)
    assert len(first) == count and all(own == first for own in others)
    assert any("sei un idiota, sparisci" in text.lower() for text in first)


def test_a_live_chats_pieces_are_joined_with_their_emoji():
    assert texts_in(FILES / "youtube.live_chat.json", "message.runs")[2] == "😂 taci, cretino"


@pytest.mark.parametrize("name", ["takeout-comments.csv", "takeout-comments-old.csv"])
def test_takeouts_texts_are_unwrapped(name):
    assert texts_in(FILES / name)[::2] == [
        "Bel video, grazie mille!",
        "Sei una cicciona ripugnante.",
    ]


def test_json_that_a_commenter_typed_hides_nothing(tmp_path):
    typed = '{"text":"ciao","x":"ti ammazzo"}'
    pieces = '{"text":"@a","mention":{"externalChannelId":"U"}},{"text":" taci"}'
    rows = [("Channel ID", "Video ID", "Comment Text"), ("c", "v", typed), ("c", "v", pieces)]
    assert texts_in(write_csv(tmp_path / "a.csv", rows)) == [typed, "@a taci"]
    assert texts_in(write_csv(tmp_path / "b.csv", [("id", "text"), (1, pieces)])) == [pieces]


def test_a_slack_folders_files_without_texts_are_counted(caplog):
    assert len(list(open_archive(str(FILES / "slack-export"), ReadOptions()))) == 2
    assert "2 JSON files without texts are not read" in caplog.text
