"""Each message in the inbox has an urgency, by which it can go ahead of others."""

import sqlalchemy as sa
from alembic import op

from core.safety.screen import screen
from core.store.encryption import Encrypted

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("inbox", sa.Column("urgency", sa.Integer(), nullable=False, server_default="0"))
    # What was left unanswered at the upgrade was stored unscreened.
    inbox = sa.table(
        "inbox", sa.column("id"), sa.column("urgency"), sa.column("message", Encrypted(dict))
    )
    run = op.get_bind().execute
    waiting = sa.select(inbox.c.id, inbox.c.message).where(inbox.c.message.is_not(None))
    for number, message in run(waiting).all():
        if (verdict := screen(message["text"])).category == "self_harm":
            urgency = 2 if verdict.action == "crisis_support" else 1
            run(sa.update(inbox).where(inbox.c.id == number).values(urgency=urgency))
