"""before.py, changed only as `toolgrade lint --directory all --harness all --score` advised."""

from typing import Annotated, Literal

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations
from pydantic import BaseModel, ConfigDict, Field

server = MCPServer("notes", version="0.2.0")

READS = ToolAnnotations(read_only_hint=True, destructive_hint=False, open_world_hint=False)
OVERWRITES = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=False)
NoteId = Annotated[str, Field(description="The note's id, such as groceries.")]


class Note(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str = Field(description="The body, as plain text.")
    tags: list[str] = Field(default=[], description="Labels to find it by.")


NOTES: dict[str, Note] = {}


@server.tool(title="Save a note", annotations=OVERWRITES)
def save_note(note_id: NoteId, data: Annotated[Note, Field(description="What the note holds.")]) -> str:
    """Store a note, replacing any with the same id, and give back its id. Use it to write or edit one."""
    NOTES[note_id] = data
    return note_id


@server.tool(title="Read a note", annotations=READS)
def get_note(note_id: NoteId) -> str:
    """Give back one note's text and tags. Use it when you already know the id."""
    return NOTES[note_id].model_dump_json()


@server.tool(title="Delete a note", annotations=OVERWRITES)
def delete_note(note_id: NoteId) -> str:
    """Remove one note for good. Use it when the user no longer wants it kept."""
    del NOTES[note_id]
    return note_id


@server.tool(title="Search the notes", annotations=READS)
def search_notes(
    q: Annotated[str, Field(description="Text that a note must contain.")],
    tags: Annotated[list[str], Field(description="Labels that a note must all have.")],
    order: Annotated[Literal["newest", "oldest"], Field(description="Which come first.")] = "newest",
    limit: Annotated[int, Field(description="The most ids to give back.")] = 20,
    offset: Annotated[int, Field(description="How many matches to skip.")] = 0,
) -> list[str]:
    """Find the ids of notes by their text and tags. Use it when you don't know which note you need."""
    found = [note_id for note_id, note in NOTES.items() if q in note.text and set(tags) <= set(note.tags)]
    return (found[::-1] if order == "newest" else found)[offset : offset + limit]


@server.tool(title="Count the notes", annotations=READS)
def count_notes() -> int:
    """Say how many notes are stored. Use it to size a search, or before clearing them."""
    return len(NOTES)


@server.tool(title="Clear all notes", annotations=OVERWRITES)
def clear_notes() -> int:
    """Erase every note, and say how many there were. Use it only when asked to start afresh."""
    erased = len(NOTES)
    NOTES.clear()
    return erased


if __name__ == "__main__":
    server.run()
