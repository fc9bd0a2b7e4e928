"""What gemmamem records besides memories and history. Unlike a cache, it cannot be rebuilt."""
