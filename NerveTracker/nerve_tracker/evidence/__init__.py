"""How well the images support a particle: by the thesis's terms (`tube`), and by a network (`learned`)."""
