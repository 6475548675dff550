"""Why a question broke: what its passages, its requests and the experiments on it show."""
