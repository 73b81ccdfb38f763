"""GOLD (Wang et al., ICLR 2025): its training module, losses and detector."""
