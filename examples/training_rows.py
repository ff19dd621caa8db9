"""Loads self-play into arrays, and fits the simplest of values to it.

qfarm selfplay 200 --out rows.npy && python3 examples/training_rows.py rows.npy
"""

import sys

import numpy as np

import qfarm

rows = qfarm.read_rows(sys.argv[1], relative=True)
print(f"observations {rows.observations.shape}, masks {rows.legal_mask.shape}")

# How far up the board each pawn is, and what each hand holds.
ranks = rows.observations[:, :2].any(axis=3).argmax(axis=2)
hands = rows.observations[:, 4:6, 0, 0]
features = np.column_stack([ranks, hands, np.ones(len(rows))])

held_out = rows.games % 5 == 0
weights = np.linalg.lstsq(features[~held_out], rows.results[~held_out], rcond=None)[0]
right = np.sign(features[held_out] @ weights) == rows.results[held_out]
print(f"it names the winner in {right.mean():.0%} of {held_out.sum()} other positions")
