"""Keeping LangChain's tracing off."""

import os


def keep_prompts_private() -> None:
    """LangChain uploads prompts if it finds these set, as they may be for another program."""
    for prefix in ("LANGSMITH", "LANGCHAIN"):
        for name in ("TRACING", "TRACING_V2"):
            os.environ.pop(f"{prefix}_{name}", None)
