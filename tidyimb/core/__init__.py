"""What every layer needs: errors, argument checks, `tune()`, the random stream, shared stages and threads."""
