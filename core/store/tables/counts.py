"""Running totals, and the store's own notes."""

from datetime import date

from sqlalchemy import BigInteger
from sqlmodel import Field, SQLModel

from core.store.encryption import encrypted


class Spend(SQLModel, table=True):
    """Tokens by UTC day. It has no foreign key: erasing a history must not reset a cap."""

    day: date = Field(primary_key=True)
    # 0 for the overall total, and below that a server: see core.store.spending.
    person_id: int = Field(primary_key=True, sa_type=BigInteger)
    tokens: int = Field(0, sa_type=BigInteger)
    # How many of those the model wrote, and the caps that this person has been told are reached.
    output: int = Field(default=0, sa_type=BigInteger, sa_column_kwargs={"server_default": "0"})
    told: str = Field(default="", sa_column_kwargs={"server_default": ""})


class Tally(SQLModel, table=True):
    """A count that names nobody, such as of referrals to crisis lines.

    Its row is there from the start and holds every day, since a day alone could name someone.
    """

    name: str = Field(primary_key=True)
    days: dict[str, int] = encrypted(dict, size=2048)  # by UTC date


class Meta(SQLModel, table=True):
    name: str = Field(primary_key=True)
    value: str = encrypted()
