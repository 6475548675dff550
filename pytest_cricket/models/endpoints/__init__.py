"""An app under test that is reached over HTTP."""
