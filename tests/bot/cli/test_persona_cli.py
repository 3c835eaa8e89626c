import json
import zipfile

from tests.support.cards import as_json, as_png, as_zip, card, entry
from tests.support.cli import linger


def test_import_list_export_and_remove(tmp_path):
    document = card(alternate_greetings="hey", character_book={"entries": [entry(["a"], "b")]})
    (tmp_path / "MAREN.PNG").write_bytes(as_png(chara=document))

    summary = json.loads(
        linger(tmp_path, "persona", "import", "MAREN.PNG", "--json", persona="maren").stdout
    )
    assert "alternate_greetings" in summary.pop("warnings")[0]
    assert summary == {
        "name": "Maren",
        "spec": "chara_card_v2",
        "greetings": 2,
        "lorebook_entries": 1,
    }
    assert linger(tmp_path, "persona", "list").stdout == "wick\tWick\t(default)\nmaren\tMaren\n"

    (tmp_path / "data/personas/maren.png").unlink()  # as on a worker with a folder of its own
    assert json.loads(linger(tmp_path, "persona", "export", "Maren").stdout) == document

    assert linger(tmp_path, "persona", "remove", "maren").returncode == 0
    gone = linger(tmp_path, "persona", "export", "maren")
    assert (gone.returncode, gone.stdout) == (1, "")
    assert "no persona 'maren'" in gone.stderr


def test_world_info_is_attached_and_the_cards_assets_stay(tmp_path):
    members = {"card.json": as_json(card()), "assets/icon.png": b"portrait"}
    (tmp_path / "maren.charx").write_bytes(as_zip(members))
    world = {"entries": {"0": {"key": ["reef"], "content": "暗礁", "cooldown": 2}}}
    (tmp_path / "sea.json").write_bytes(json.dumps(world, ensure_ascii=False).encode("utf-16"))
    linger(tmp_path, "persona", "import", "maren.charx")
    done = linger(tmp_path, "persona", "attach", "maren", "sea.json")
    assert "has 1 lore" in done.stdout and "cooldown" in done.stderr
    with zipfile.ZipFile(tmp_path / "data/personas/maren.charx") as kept:
        assert kept.read("assets/icon.png") == b"portrait"
        assert "暗礁" in kept.read("card.json").decode()


def test_a_refusal_is_one_line_and_stores_nothing(tmp_path):
    (tmp_path / "holiday.png").write_bytes(as_png())
    refused = linger(tmp_path, "persona", "import", "holiday.png", "--json")
    assert (refused.returncode, refused.stdout, refused.stderr.count("\n")) == (1, "", 1)
    assert "holiday.png: This picture holds no character card" in refused.stderr
    assert not (tmp_path / "data").exists()
