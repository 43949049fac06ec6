"""Each command's options. These modules import no numeric library."""
