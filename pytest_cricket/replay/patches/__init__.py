"""The patches that route HTTP libraries, threads and child processes through the recorder."""
