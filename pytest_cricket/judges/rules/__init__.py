"""The judge that needs no model: reading English by fixed rules."""
