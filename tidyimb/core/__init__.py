"""What every layer needs: errors, argument checks, `tune()` and the random stream."""
