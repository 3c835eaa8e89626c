"""Each story has its own messages, its summary and its players' roles."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("conversation", sa.Column("story", ID, nullable=True))
    op.add_column("message", sa.Column("story", ID, nullable=True))
    op.add_column("message", sa.Column("secret", sa.LargeBinary(), nullable=True))
    _create("storysummary", first_id="message", last_id="message")
    _create("storyrole", turn_id="turn", person_id="person")
    op.create_index("ix_storysummary_conversation_id_id", "storysummary", ["conversation_id", "id"])
    op.create_index("ix_storyrole_conversation_id", "storyrole", ["conversation_id"])


def _create(table: str, **owners: str) -> None:
    references: list[Any] = []
    for column, owner in {"conversation_id": "conversation", **owners}.items():
        references += [
            sa.Column(column, ID, nullable=column == "turn_id"),
            sa.ForeignKeyConstraint(
                [column], [f"{owner}.id"], name=f"fk_{table}_{column}", ondelete="CASCADE"
            ),
        ]
    op.create_table(
        table,
        sa.Column("id", ID, nullable=False),
        sa.Column("story", ID, nullable=True),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("text", sa.LargeBinary(), nullable=False),
        *references,
        sa.PrimaryKeyConstraint("id", name=f"pk_{table}"),
        sqlite_autoincrement=True,
    )
    for column in owners:
        op.create_index(f"ix_{table}_{column}", table, [column])
