"""Well-formed inputs for mutation to start from."""

import json
from pathlib import Path

from core.persona.cards.export import pack

ROOT = Path(__file__).parents[2]
RELEASE = ROOT / "tests/releases/0.1.0"


def _texts(*texts: str) -> tuple[bytes, ...]:
    return tuple(text.encode() for text in texts)


def _split(block: str) -> tuple[bytes, ...]:
    return _texts(*block.split(" | "))


_CARD = r"""{"spec": "chara_card_v3", "spec_version": "3.0", "data": {
"name": "Maren", "nickname": "Mar", "description": "{{char}} is 34 and keeps the lighthouse.",
"personality": "Calm, not shy, 温柔", "scenario": "A storm.", "system_prompt": "{{original}}",
"first_mes": "Shut the door, {{user}}.", "alternate_greetings": ["{{random:Hi,Hello}}."],
"mes_example": "<START>\n{{user}}: Loud?\nMaren: Weekdays.", "tags": ["sea"], "assets": [],
"post_history_instructions": "Be brief.", "extensions": {"linger": {"romance": false,
"temperament": {"openness": 0.5, "baseline": {"valence": 0.6, "energy": 0.5, "control": 0.5}}}},
"character_book": {"scan_depth": 2, "token_budget": 200, "recursive_scanning": true, "entries": [
{"keys": ["lamp", "/灯.?/i"], "secondary_keys": ["sea"], "selective": true, "content": "It turns.",
"enabled": true, "insertion_order": 1, "priority": 2, "position": "before_char"},
{"keys": [], "constant": true, "content": "@@depth 4\nGulls nest here."}]}}}"""
CARDS = _texts(_CARD, '{"char_name": "阿岚", "char_persona": "守灯塔。", "greeting": "你好"}')
CONTAINERS = (pack(json.loads(_CARD), "png"), pack(json.loads(CARDS[1]), "charx"))
PERSONAS = _texts(
    """romance = false
guardrails = [{ description = "homework", words = ["my essay"] }]
[temperament]
stability = 0.4
event_step = 0.2
sticky_turns = 3
half_life_hours = { sad = 2.0, calm = 1.0 }
[lorebook]
scan_depth = 2
token_budget = 50
entries = [{ content = "It turns.", keys = ["lamp"], order = 1.0, priority = 2.0 }]
[en]
name = "Pip"
description = "You are Pip."
greetings = ["Hello, {{user}}."]
examples = [{ person = "long day", companion = "Sit a bit." }]
lines.farewell.good_night = ["Sleep well."]
[zh]
name = "皮皮"
"""
)
MACROS = _split(
    "{{char}} and <USER> {{random:a\\,b,c}} | {{pick::a::b}} {{roll:d6}} {{// x}} | "
    "{{reverse:>eton<}} </note> <|end|> | {{time::UTC+2}} {{date}}{{trim}} {{roll 2d6+1}} {{input}}"
)
WORLDS = _texts(
    r"""{"entries": {"0": {"key": ["lamp", "{{user}}"], "keysecondary": ["sea"], "selective": true,
"selectiveLogic": 2, "content": "It turns at {{time}}.", "order": 100, "position": 4, "sticky": 2,
"probability": 50, "useProbability": true, "group": "a,b", "groupWeight": 10, "scanDepth": null},
"1": {"constant": true, "content": "@@odd\n@@@scan_depth 3\n@@exclude_keys a,b\nGulls."}}}""",
    '{"spec": "lorebook_v3", "data": {"entries": [{"keys": ["a"], "content": "b"}]}}',
)
GREETINGS = _split(
    "*She waves* <3 &amp; ![a](b.png) <!-- c --> | <div style='a'><b>Hi</b><br><img src=x></div> | "
    "<style>p{}</style><ul><li>a</li></ul> `<b>` {{odd}}"
)
LORE_KEYS = _split(r"lamp | 灯塔 | /(a)+/ | /la(mp|nd)s?\b/i | /(?<n>[a-z]{2,3})+(?=s)\p{L}$/msu")

TAVERN = _texts(
    """{"user_name": "Ana", "character_name": "Mira", "create_date": "2023-6-9 @14h 20m 30s 1ms"}
{"name": "Ana", "is_user": true, "send_date": "June 9, 2023 2:21pm", "mes": "I live in Leeds"}
{"name": "Mira", "is_user": false, "send_date": 1686320500000, "swipes": ["a", "b"], "swipe_id": 1}
{"name": "Ana", "is_system": false, "mes": "我的生日是3月5日", "extra": {"type": "said"}}"""
)
_TELEGRAM = """{"name": "Bo", "type": "personal_chat", "id": 2, "messages": [
{"type": "message", "date_unixtime": "1686320500", "from": "Ana", "from_id": "user1",
"text": ["my exam is ", {"type": "bold", "text": "on Friday"}]},
{"type": "message", "date": "2023-06-09T14:30:00", "from": "Bo", "from_id": "user2",
"forwarded_from": "Cy", "text": "", "sticker_emoji": "🙂"}, {"type": "service"}]}"""
TELEGRAM = _texts(
    _TELEGRAM,
    f'{{"personal_information": {{"user_id": 1}}, "chats": {{"list": [{_TELEGRAM}]}}}}',
)
HISTORY_TIMES = _split(
    "2023-6-9 @14h 20m 30s 123ms | June 9, 2023 2:21pm | 2023年6月9日 下午2:21 | 1686320500.5 | "
    "Fri Jun 09 2023 14:20:30 GMT+0200 (CEST) | 13/06/23 14:20 | 2023-06-09T14:20:30+08:00"
)
_REPEAT = b"""{"every": "month", "interval": 2, "weekdays": [4], "nth": -1, "month": null,
"day": null, "between": null, "until": "2030-01-01"}"""
_EXPORT = (RELEASE / "export.json").read_bytes()
EXPORTS = (_EXPORT.replace(b'"repeat":null', b'"repeat":' + _REPEAT),)
BACKUPS = ((RELEASE / "linger.db").read_bytes(),)

SCRIPTS = _texts(
    """{"at": "2027-03-10T23:00:00+08:00", "user": "Ana", "group": "us", "text": "hi"}
# the clocks change that night
{"at": "2027年3月14日 2:30", "file": "script"}
{"at": "14 March 2027 4:10 am"}"""
)
SCENES = _texts(
    """[[scene]]
name = "tired"
start = "21:00"
turns = [
  { say = "so tired", route = "not deep_comfort or warm_comfort", bubbles = 1, lacks = ["a|b"] },
  { after = "9h", sends = "reminder", user = "Ana", question = false, language = "en" },
]"""
)
LABELLED = _texts(
    """{"text": "so tired", "accept": ["sad"], "history": ["hi"], "source": "en", "risk": false}
{"text": "好开心", "label": "happy", "route": "light_companion", "valence": "positive"}"""
)
EXPERIMENTS = ((ROOT / "bot/dashboard/demo/experiments.toml").read_bytes(),)
ENV = _texts(
    """# Linger
export ADMINS="telegram:1, discord:2"
TIMEZONE="UTC+8"
QUIET_HOURS="22:00-9:00"  # at night
REGION="gb"
ARC_HALF_LIFE_MINUTES=30
CHECKIN_IDLE_HOURS=6
TOKEN_PRICES="0.15,0.60"
DATA_DIR="~/linger"
OPENAI_EXTRA_BODY='{"seed": 1}'
FALLBACK_MODELS="http://localhost:1/v1 small"
EXPERIMENTS=""
VOICE="none"
"""
)

COMMANDS = _split(
    "/remind tomorrow at 7 call Mum\n7pm\n/remind cancel 1 | /remember I like tea\n/forget 1 | "
    "/mood sad 0.5 | /ledger add promise call at 5\n/ledger | /persona 1 | /persona export wick | "
    "/timezone UTC+8\n/quiet 11-7 | /region GB | /language zh | /checkins on\n/nudge | "
    "/adult telegram:1 | /takeover 1 | /human off | /voice auto | /memory 2 | /start 1 | "
    "/link 1234 | /stats 7 | /invite 1 | hello\n/retry\n/why 1 | hello\n/undo 1\n/reset confirm | "
    "/story on\n/story as Kael, a thief\n/story new | hello\n/edit Hi.\n/swipe 1 | /greeting 2 | "
    "hello\n/continue\n/retry shorter | /length short | /invite revoke 1 | /people 2 | /privacy"
)
WHO = _split("Zoë | @zoë here | terminal:Zoë | telegram:123 | discord: -5 off | #club | club | me")
CALLS = _split(
    "hey Mira | what now, Mira? | @Mira hi all | 米拉，在吗 | so sorry for your loss, Ben"
)
ASIDES = _split(
    '*She nods.* "Fine." ((brb)) | (OOC: slow down (please)) *waits* | [ooc] hm\n*runs* | '
    "（点头）「好」（场外：等一下） | **Ana:** go | OOC"
)
DRAFTS = _split(
    "Got one. <secret>walrus</secret> Ask away. | *She pours.\n\nIt spills.*\n\nAna: Thanks. | "
    '<think>hm</think>Maren: "Hi." | [secret: 7]\n```\nHP: 3\n<secret>a</secret>\n``` | 好。'
)
READINGS = _texts(
    """{"safety": {"level": "safe", "category": "none", "action": "allow", "emergency": null},
"intent": {"primary": "small_talk", "confidence": 0.9}, "event": "neutral", "language": "en",
"emotion": {"cue": "tired", "primary": "sad", "secondary": ["tired"], "intensity": 0.5,
"confidence": 85, "valence": "negative"}, "size": "chat", "requests": [
{"do": "remind", "quote": "tea", "at": "2027-03-14T02:30", "zone": "Asia/Tokyo", "number": 1,
"repeat": "FREQ=WEEKLY;INTERVAL=2;BYDAY=MO,TU;COUNT=4"},
{"do": "remind", "at": "2027-03-31", "repeat": "FREQ=MONTHLY;BYMONTHDAY=1,-1;UNTIL=20280101"},
{"do": "remind", "at": "2027-03-12T09:00+02:00", "repeat": "FREQ=DAILY;BYHOUR=9,17;BYMINUTE=0"}]}"""
)
QUIET_HOURS = _split("22:00-09:00 | from 10pm to 9am | 晚上十点半到早上九点 | 11-7 | off")
PLACES = _split("Europe/London | new york | UTC+8 | gmt-03:00 | 北京 | GB | united states | 中国")
REMINDERS = _split(
    "remind me tomorrow at 5pm to call Mum. I'm tired | remind me at 7\nthe second one | "
    "every 2 hours from 9am to 5pm on weekdays until 3 May, stretch | in 1.5 hours tea | "
    "remind me on the last Friday of every month at noon UTC | cancel the dentist reminder | "
    "every other week on Monday and Thursday at 8am and 8pm for 3 weeks | 3/4 rent\nnext year | "
    "wake me up 10 minutes before 2:30am on 14 March 2027 | every year on 29 Feb at 9 | "
    "明天下午五点半提醒我给妈妈打电话 | 每周一到周五早上八点叫我\n改成九点 | 半小时后提醒我喝水 | "
    "每个月最后一天晚上十一点提醒我交房租，直到12月31日 | 帮我设一个下周三的闹钟 | 取消所有提醒"
)
MESSAGES = _split(
    "I can't do this anymore, i w4nt to d i e | my friend said she took pills, what do I do? | "
    "lol this exam is killing me 😂 | you're sooo useless!!! | thanks, I'm not that sad now | "
    "My name is Ana, I'm 29 and I live in Leeds. My dog is called Rex | don't give me advice | "
    "my birthday is on 29 February | what did I say about work 3 weeks ago, or in May 2026? | "
    "I have an interview next Friday at 2pm | leave me alone for 3 days | forget that I like tea | "
    "I made dumplings | 我真的撐不下去了，不想 活 了 | 我叫小林，今年二十九岁，住在杭州 | "
    "我下周三有面试，好紧张 | 上个月15号我说了什么？ | 别再问我问题了 | 这两天别找我 | 我要找真人"
)
TOOL_SERVERS = _texts(
    '{"mcpServers": {"a": {"command": "uvx", "args": ["a.py"], "env": {"K": "${KEY}"}, "cwd": "."},'
    ' "b": {"url": "https://b.test/mcp", "headers": {"K": "${X:-y}"}, "tools": ["search"]}}}'
)
