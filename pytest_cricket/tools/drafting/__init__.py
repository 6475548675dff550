"""Drafting a bank: from documents with a model, or from tables without one."""
