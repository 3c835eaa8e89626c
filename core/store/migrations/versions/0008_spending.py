"""Spending gains its output tokens, which have their own price, and who was told of a cap."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("spend", sa.Column("output", sa.BigInteger(), nullable=False, server_default="0"))
    op.add_column("spend", sa.Column("told", sa.String(), nullable=False, server_default=""))
