"""Character cards built from scratch, in each container."""

import base64
import io
import json
import zipfile

from PIL import Image, PngImagePlugin

from core.persona import prompt


def card(spec="chara_card_v2", **fields):
    data = {
        "name": "Maren",
        "description": "{{char}} keeps the lighthouse on Skerry Point.",
        "personality": "Calm, kind and curious.",
        "scenario": "{{user}} has come in out of the storm.",
        "first_mes": "Shut the door, {{user}}, the wind has opinions.",
        "mes_example": "<START>\n{{user}}: Is it always this loud?\n{{char}}: Only on weekdays.",
        **fields,
    }
    return data if spec == "v1" else {"spec": spec, "spec_version": spec[-1] + ".0", "data": data}


def entry(keys, content, **fields):
    return {"keys": keys, "content": content, "enabled": True, "insertion_order": 0, **fields}


def as_json(document):
    return json.dumps(document, ensure_ascii=False, indent=2).encode()


def as_png(compressed=False, **documents):
    info = PngImagePlugin.PngInfo()
    for keyword, document in documents.items():
        info.add_text(keyword, base64.b64encode(as_json(document)).decode(), zip=compressed)
    picture = io.BytesIO()
    Image.new("RGB", (8, 8)).save(picture, "PNG", pnginfo=info)
    return picture.getvalue()


def as_zip(members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return archive.getvalue()


def lore(*given, **named):
    """A turn's lore in one piece, the deepest first."""
    return "\n".join(prompt.lore(*given, **named).values())
