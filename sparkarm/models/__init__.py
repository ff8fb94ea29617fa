"""What mining returns, and what `load` brings back."""
