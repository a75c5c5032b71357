"""Top and rising terms of live Chinese and English text streams, per domain."""
