"""Writing a persona as a card. An imported card's JSON goes out as it came in."""

import base64
import io
import json
import zipfile
import zlib
from typing import get_args

from core.language.catalogue import Language
from core.persona.cards import container
from core.persona.cards.card import V2, V3, Extension
from core.persona.cards.container import Format, Json
from core.persona.persona import Logic, Persona

_PORTRAIT_SIZE = (400, 600)
_PORTRAIT_COLOUR = (244, 196, 120)


def as_document(persona: Persona, language: Language) -> Json:
    """A V3 card for a persona that wasn't one. A card has one language and no lines."""
    voice = persona.voices.get(language) or next(iter(persona.voices.values()))
    extension = Extension.model_validate(persona, from_attributes=True)
    dialogue = (
        f"<START>\n{{{{user}}}}: {example.person}\n{{{{char}}}}: {example.companion}"
        for example in voice.examples
    )
    entries: list[Json] = [
        {
            "keys": entry.keys,
            "secondary_keys": entry.secondary_keys,
            "selective": bool(entry.secondary_keys),
            "content": entry.content,
            "constant": entry.constant,
            "case_sensitive": entry.case_sensitive,
            "insertion_order": entry.order,
            "priority": entry.priority,
            "position": "before_char" if entry.before else "after_char",
            "enabled": True,
            "use_regex": False,
            "extensions": {
                "selectiveLogic": get_args(Logic).index(entry.logic),
                "match_whole_words": entry.whole_words,
                "probability": round(100 * entry.probability),
                "scan_depth": entry.scan_depth,
            },
        }
        for entry in persona.lorebook.entries
    ]
    blank = ("creator", "creator_notes")
    data: Json = {
        "name": persona.name(language),
        "description": voice.description,
        "personality": voice.personality,
        "scenario": voice.scenario,
        "system_prompt": voice.instructions,
        "first_mes": next(iter(voice.greetings), ""),
        "alternate_greetings": list(voice.greetings[1:]),
        "group_only_greetings": list(voice.group_greetings),
        "mes_example": "\n".join(dialogue),
        "post_history_instructions": persona.reminder,
        **dict.fromkeys((*blank, "character_version"), ""),
        "tags": [],
        "extensions": {"linger": extension.model_dump(mode="json")},
    }
    if entries:
        data["character_book"] = {
            "entries": entries,
            "scan_depth": persona.lorebook.scan_depth,
            "token_budget": persona.lorebook.token_budget or 0,
            "recursive_scanning": persona.lorebook.recursive,
            "extensions": {},
        }
    return {"spec": V3, "spec_version": "3.0", "data": data}


def pack(document: Json, kind: Format) -> bytes:
    if kind == "png":
        return _png(document)
    if kind == "json":
        return as_json(document, indent=2) + b"\n"
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("card.json", as_json(document))
    return buffer.getvalue()


def repack(file: bytes, document: Json) -> bytes:
    """A card's file with other JSON in it, and the same picture and assets."""
    kind = container.format_of(file)
    if kind != "charx":
        return _in_picture(file, document) if kind == "png" else as_json(document)
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(file)) as old, zipfile.ZipFile(buffer, "w") as new:
        card = container.card_member(old)
        for member in old.infolist():
            new.writestr(member, as_json(document) if member is card else old.read(member))
    return buffer.getvalue()


def as_json(document: Json, indent: int | None = None) -> bytes:
    separators = None if indent else (",", ":")
    text = json.dumps(document, ensure_ascii=False, indent=indent, separators=separators)
    return text.encode("utf-8", "backslashreplace")  # a lone surrogate becomes a JSON escape again


def _png(document: Json) -> bytes:
    from PIL import Image

    picture = io.BytesIO()
    Image.new("RGB", _PORTRAIT_SIZE, _PORTRAIT_COLOUR).save(picture, "PNG")
    return _in_picture(picture.getvalue(), document)


def _in_picture(png: bytes, document: Json) -> bytes:
    cards = {b"chara": document}
    if document.get("spec") == V3:  # with a V2 copy for older readers
        cards = {b"chara": {**document, "spec": V2, "spec_version": "2.0"}, b"ccv3": document}
    *image, end = (
        chunk
        for chunk in container.chunks(png)
        if container.keyword(*chunk) not in container.CARD_KEYWORDS
    )
    texts = [
        (b"tEXt", name + b"\0" + base64.b64encode(as_json(card))) for name, card in cards.items()
    ]
    return container.PNG_SIGNATURE + b"".join(
        len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)
        for kind, body in (*image, *texts, end)
    )
