"""What the terminal shows: bubbles as they are sent, and a line of status under the prompt."""

import sys
import time
from dataclasses import replace
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text as Styled

from bot.terminal.files import save
from core.delivery.local import LocalPlatform
from core.delivery.messages import Address, Bubble
from core.features.access.permissions import OWNER
from core.language.text import clean
from core.store.tables import Chat, Outbox
from core.turn.buttons import typed

TYPING_SECONDS, DRAFT_SECONDS, BAR_WIDTH = 5.0, 0.2, 20


class Screen(LocalPlatform):
    def __init__(self, scratch: Path, *, live: bool) -> None:
        """Only a ``live`` screen, which someone is watching, shows a reply as it is written."""
        self.abilities = replace(
            LocalPlatform.abilities,
            typing_seconds=TYPING_SECONDS,
            draft_interval=DRAFT_SECONDS if live else 0,
        )
        self.speaker = ""
        self._scratch, self._console = scratch, Console(highlight=False)
        self._typing_until = 0.0
        self._draft = ""
        self._loading: dict[str, float] = {}

    async def typing(self, address: Address) -> None:
        self._typing_until = time.monotonic() + TYPING_SECONDS

    def progress(self, label: str, done: int, total: int) -> None:
        share = done / total if total else 0.0
        self._loading = {} if share >= 1 else {label: share}

    def loaded(self) -> None:
        self._loading = {}

    def status(self) -> str:
        if time.monotonic() < self._typing_until:
            return f"{self.speaker} is typing{'.' * (1 + int(time.monotonic() * 3) % 3)}"
        for label, share in self._loading.items():
            bar = f"{'█' * int(share * BAR_WIDTH):░<{BAR_WIDTH}}"
            return f"{bar} {share:.0%} {label}. Until then, it can't follow talk."
        return "/help for commands · Ctrl-D to leave"

    async def draft(self, address: Address, bubble: Bubble, key: str) -> str:
        self._go_on(bubble.text)
        self._draft = bubble.text
        return ""

    def _go_on(self, text: str) -> None:
        """Print only what is new, unless the reply has been begun again."""
        continues = bool(self._draft) and text.startswith(self._draft)
        self._say(text[len(self._draft) :] if continues else text, named=not continues)

    def sent(self, row: Outbox, chat: Chat) -> None:
        self._typing_until = 0.0
        bubble = row.bubble or Bubble()
        text = bubble.text or (bubble.file.spoken if bubble.file else "")
        if chat.chat != OWNER:  # Something that a script left planned for another of its users.
            self.aside(f"(to {chat.chat}) {text}")
        elif row.kind == "notice":
            self.aside(text)
        elif row.kind == "command":
            self._say(text, named=True)
        else:
            self._go_on(text)
            self._draft = ""
        if bubble.buttons:
            self.aside(" · ".join(typed(button.command) for button in bubble.buttons))
        if bubble.file:
            self._keep(bubble)

    def aside(self, text: str) -> None:
        self._row("", text, "dim")

    def recap(self, role: str, text: str) -> None:
        self._row("you" if role == "person" else self.speaker, text, "dim")

    def _keep(self, bubble: Bubble) -> None:
        assert bubble.file
        folder = Path.cwd() if bubble.file.kind == "document" else self._scratch
        try:
            self.aside(f"saved: {save(bubble.file, folder)}")
        except OSError as error:
            self.aside(f"Can't save {bubble.file.name} in {folder}: {error.strerror}.")

    def _say(self, text: str, *, named: bool) -> None:
        self._row(self.speaker if named else "", text, "")

    def _row(self, name: str, text: str, style: str) -> None:
        if not (text := clean(text)):
            return
        if not sys.stdout.isatty():
            print(f"{name}: {text}" if name else text, flush=True)
            return
        row = Table.grid(padding=(0, 1))
        row.add_column(min_width=max(Styled(self.speaker).cell_len, 3) + 2, justify="right")
        row.add_column(max_width=88, overflow="fold")
        label = Styled(f"{clean(name)} ›" if name else "", style or "bold dark_orange")
        row.add_row(label, Styled(text, style))
        self._console.print(row)
