"""What is measured on a case beside its outcome. Each scorer is a file here, or the user's own."""
