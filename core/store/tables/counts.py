"""Running totals, and the store's own notes."""

from datetime import date

from sqlalchemy import BigInteger
from sqlmodel import Field, SQLModel

from core.store.encryption import encrypted


class Spend(SQLModel, table=True):
    """Tokens by UTC day. It has no foreign key: erasing a history must not reset a cap."""

    day: date = Field(primary_key=True)
    person_id: int = Field(primary_key=True, sa_type=BigInteger)  # 0 for the overall total
    tokens: int = Field(0, sa_type=BigInteger)


class Tally(SQLModel, table=True):
    """Counts by UTC day that name nobody, such as referrals to crisis lines."""

    day: date = Field(primary_key=True)
    name: str = Field(primary_key=True)
    total: int = 0


class Meta(SQLModel, table=True):
    name: str = Field(primary_key=True)
    value: str = encrypted()
