"""Where a group is, which groups are let in, and who is blocked."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    for name in ("server", "parent"):
        op.add_column("chat", sa.Column(name, sa.String(), nullable=False, server_default=""))
    op.add_column("chat", sa.Column("title", sa.LargeBinary(), nullable=True))
    for name in ("handle", "roles", "blocked_in"):
        op.add_column("account", sa.Column(name, sa.LargeBinary(), nullable=True))
    op.create_table(
        "admission",
        sa.Column("platform", sa.String(), nullable=False),
        sa.Column("place", sa.String(), nullable=False),
        sa.Column("allowed", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("platform", "place", name=op.f("pk_admission")),
    )
