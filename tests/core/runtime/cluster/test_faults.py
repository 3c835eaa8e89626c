from tests.support.chat_server import Sent
from tests.support.model_server import ModelServer
from tests.support.postgres import shared_server
from tests.support.telegram_server import TelegramServer
from tests.support.trial import FIRST_CHECKED_ON, Crowd, under_faults


async def test_killed_workers_and_a_database_crash_lose_repeat_and_reorder_nothing(tmp_path):
    faults = ("kill", "restart", "kill")
    result = await under_faults(
        tmp_path, shared_server(), faults, seed=7, chats=6, gap=2, pause=0.5, replace=False
    )
    assert result.faults == {}
    assert result.messages >= 6 and result.checkins == 15


def test_the_trial_counts_each_kind_of_error():
    telegram = TelegramServer()
    crowd = Crowd(telegram, ModelServer(), 0)
    for chat in (1, 1, 2, 2):
        crowd.say(chat)
    for _ in range(2):
        crowd.ask_for_a_checkin()
    arrived = [(1, "n2"), (1, "n1 n2"), *[(2, "n1"), (FIRST_CHECKED_ON, "How are you?")] * 2]
    telegram.sent += [Sent(0, chat, text, {}) for chat, text in arrived]
    assert crowd.result().faults == {
        "unanswered": 1,
        "answered_twice": 1,
        "sent_twice": 1,
        "chats_out_of_order": 1,
        "checkins_missing": 1,
        "checkins_twice": 1,
    }
