"""Hosted and local models, which the plugin itself calls and records."""
