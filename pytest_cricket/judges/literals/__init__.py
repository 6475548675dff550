"""What code can decide without a model: identifiers, figures, options, names and key facts."""
