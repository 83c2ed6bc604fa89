"""Front ends. Each turns a kernel into one stream of instructions per core."""
