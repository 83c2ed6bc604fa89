"""Plans the sync that a kernel lacks, by trying changes on a model of its order. Nothing here builds or launches."""
