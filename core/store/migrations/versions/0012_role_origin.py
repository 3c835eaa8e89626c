"""The chat in which a role was chosen, so that it stays with that account when a link is undone."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    number = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.add_column("storyrole", sa.Column("origin_id", number, nullable=True))
