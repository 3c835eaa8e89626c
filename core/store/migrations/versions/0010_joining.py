"""Whether the companion may join a group's talk unasked, and when."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("chat", sa.Column("joining", sa.LargeBinary(), nullable=True))
