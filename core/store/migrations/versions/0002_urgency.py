"""Urgent messages and replies can go ahead of others."""

import sqlalchemy as sa
from alembic import op

from core.safety.screen import screen
from core.store.encryption import Encrypted

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("inbox", sa.Column("urgency", sa.Integer(), nullable=False, server_default="0"))
    for table, name in (("inbox", "overtaken"), ("outbox", "urgent")):
        op.add_column(table, sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("chat", sa.Column("asked", sa.LargeBinary(), nullable=True))
    # What was left unanswered at the upgrade was stored unscreened.
    inbox = sa.table(
        "inbox", sa.column("id"), sa.column("urgency"), sa.column("message", Encrypted(dict))
    )
    run = op.get_bind().execute
    waiting = sa.select(inbox.c.id, inbox.c.message).where(inbox.c.message.is_not(None))
    for number, message in run(waiting).all():
        verdict = screen(message["text"])
        if verdict.is_urgent or verdict.emergency or verdict.category == "self_harm":
            urgency = 3 if verdict.is_urgent else 1
            run(sa.update(inbox).where(inbox.c.id == number).values(urgency=urgency))
