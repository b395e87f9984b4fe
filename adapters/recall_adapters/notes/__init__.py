"""What the agents leave behind: their own notes, and chats."""
