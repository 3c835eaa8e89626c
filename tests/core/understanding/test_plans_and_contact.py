"""The local reader's rules for plans, their outcomes, and wishes about contact."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.understanding.agenda import Agenda, AgendaItem
from core.understanding.local.requests import contact, plans

NOW = datetime(2027, 3, 10, 10, tzinfo=UTC)  # a Wednesday
FRIDAY_AT_TWO = datetime.fromisoformat("2027-03-12T14:00")
KNOWN = (
    AgendaItem("a", "date", date(2027, 3, 12)),
    AgendaItem("b", "面试", FRIDAY_AT_TWO),
    AgendaItem("c", "sister's kiln firing", FRIDAY_AT_TWO),
    AgendaItem("d", "job interview", FRIDAY_AT_TWO),
)


def agenda(hours_on=0, known=()):
    return Agenda(NOW + timedelta(hours=hours_on), ZoneInfo("UTC"), plans=known)


def shown(requests, *fields):
    values = ([getattr(request, field) for field in fields] for request in requests)
    return "; ".join(" ".join(str(value) for value in each if value) for each in values)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("So nervous. A job interview on Friday, at 2pm.", "job interview 2027-03-12T14:00 trial"),
        ("I'm preparing today for my interview on Friday", "interview 2027-03-12 trial"),
        (
            "I have an exam tomorrow and a date on Saturday",
            "exam 2027-03-11 trial; date 2027-03-13 treat",
        ),
        ("my sister's wedding is on Saturday", "sister's wedding 2027-03-13 treat"),
        ("exam on Friday at 2, remind me an hour before", "exam 2027-03-12T14:00 trial"),
        ("my visa appointment is on Monday", "visa appointment 2027-03-15"),
        ("my exam results come out on Monday", "exam results 2027-03-15 worry"),
        ("we're getting married on 5 June", "wedding 2027-06-05 treat"),
        ("I have a pottery kiln firing on Saturday", "pottery kiln firing 2027-03-13"),
        ("tomorrow at 6pm I've got my first cello lesson", "first cello lesson 2027-03-11T18:00"),
        ("下周三要考试，好紧张", "考试 2027-03-17 trial"),
        ("我媽明天上午做手術", "妈的手術 2027-03-11T09:00 worry"),
        ("明天有个presentation", "presentation 2027-03-11 trial"),
        ("周六有一节陶艺课", "陶艺课 2027-03-13"),
        ("I was born on 4 July 1990", "birthday 2027-07-04 birthday FREQ=YEARLY"),
        ("my birthday is on 29 February", "birthday 2028-02-29 birthday FREQ=YEARLY"),
        ("我生日是5月20日", "生日 2027-05-20 birthday FREQ=YEARLY"),
        ("my mum's birthday is 3 June", "mum's birthday 2027-06-03 birthday FREQ=YEARLY"),
        ("our anniversary is on the 2nd of May", "anniversary 2027-05-02 anniversary FREQ=YEARLY"),
        (
            "tomorrow is the anniversary of my dad's death",
            "anniversary of my dad's death 2027-03-11 loss FREQ=YEARLY",
        ),
        ("my birthday is 3/4", ""),
        ("我生日是农历八月十五", ""),
        ("is your birthday tomorrow?", ""),
        ("I think Tom's birthday is tomorrow", ""),
        ("I had an interview today", ""),
        ("her interview is tomorrow", ""),
        ("if I had an exam tomorrow I would panic", ""),
        ("remind me tomorrow to prepare for the interview", ""),
        ("I have a headache today", ""),
        ("I have a lot to do tomorrow", ""),
        ("my favourite day is Friday", ""),
        ("那个演员啊，1970年3月2日出生", ""),
        ("今天面试好累", ""),
        ("明天没有考试", ""),
        ("明天还有机会", ""),
    ],
)
def test_plans(text, found):
    assert shown(plans.find(text, agenda()), "text", "at", "kind", "repeat") == found


@pytest.mark.parametrize(
    ("text", "hours_on", "found"),
    [
        ("面试取消了", 0, "outcome 2"),
        ("it got cancelled", 0, "outcome 4"),
        ("the firing is off", 0, ""),
        ("the kiln firing is off", 0, "outcome 3"),
        ("the interview got moved to Monday at 10", 0, "plan 4 2027-03-15T10:00"),
        ("the interview got moved to 4pm", 0, "plan 4 2027-03-12T16:00"),
        ("面试改到下周一下午三点了", 0, "plan 2 2027-03-15T15:00"),
        ("I hope the interview isn't cancelled", 0, ""),
        ("I was up all night preparing for the interview", 48, ""),
        ("I'm not going to pass the interview", 0, ""),
        ("date was a dud", 60, "outcome 1"),
        ("my sister was on the phone", 72, ""),
        ("it went really well!", 0, ""),
        ("it went really well!", 72, "outcome 4"),
        ("worst interview ever", 72, "outcome 4"),
    ],
)
def test_plans_change(text, hours_on, found):
    assert shown(plans.find(text, agenda(hours_on, KNOWN)), "do", "number", "at") == found


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("I need some space", "space"),
        ("让我一个人静静", "space"),
        ("这几天别找我", "space"),
        ("这两天别找我", "space"),
        ("leave me alone for a week", "space 2027-03-17T10:00"),
        ("don't text me for 2 hours please", "space 2027-03-10T12:00"),
        ("please don't message me until Monday", "space 2027-03-15T09:00"),
        ("don't text me today", "space 2027-03-10T23:59"),
        ("三天内别找我", "space 2027-03-13T10:00"),
        ("can you not message me for a while", "space"),
        ("I said leave me alone", "space"),
        ("stop messaging me", "checkins off"),
        ("以后不要主动给我发消息", "checkins off"),
        ("you can check in on me sometimes", "checkins on"),
        ("he won't leave me alone", ""),
        ("you never text me first", ""),
        ("don't leave me alone", ""),
        ("my friends never text me first", ""),
        ("I need more space on my phone", ""),
        ("I like space documentaries", ""),
        ("I go fishing when I need to be alone", ""),
        ("I could use some time alone", "space"),
        ("please check in on me tomorrow at 8", ""),
        ("remind me at 5 that I need some space", ""),
        ("她让我别找她", ""),
        ("I want to talk to a human", "human"),
        ("get me a real person", "human"),
        ("Human, please", "human"),
        ("get me a fucking human", "human"),
        ("is there a person I can talk to?", "human"),
        ("跟它说了好几次别烦我", ""),
        ("I told my brother, leave me alone", ""),
        ("I told you to leave me alone", "space"),
        ("转人工", "human"),
        ("我想跟真人聊", "human"),
        ("I don't want to talk to a human", ""),
        ("are you a real person?", ""),
        ("I need to talk to human resources", ""),
        ("it took an hour to speak to a real person at the bank", ""),
        ("我想找人工智能的工作", ""),
    ],
)
def test_contact(text, found):
    assert shown(contact.find(text, agenda()), "do", "text", "at") == found


def test_a_wish_quotes_only_its_own_clause():
    (wish,) = contact.find("Gran died. I need some SPACE, sorry", agenda())
    assert wish.quote == "I need some SPACE,"


PIECES = (
    *("my exam", "is", "tomorrow", "at 25", "30 February", "moved to", "cancelled", "my birthday"),
    *("leave me alone", "for 99999 years", "until", "human", "面试", "别找我", "三天", "ﬁ", "İ"),
    *(",", ".", "\n", " but", "I have a"),
)


@given(st.lists(st.sampled_from(PIECES), max_size=10).map(" ".join))
def test_every_quotation_is_a_slice_of_the_message(text):
    for request in (*plans.find(text, agenda(60, KNOWN)), *contact.find(text, agenda())):
        assert request.quote and request.quote in text
