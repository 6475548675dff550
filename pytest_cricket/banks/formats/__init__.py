"""The first step of reading a bank: a file in any supported format becomes records of named values."""
