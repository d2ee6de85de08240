"""DeePSD: generated outfits, their simulation, and the network that learns from them."""
