"""A plain move generator, and the one call that checks it."""

from collections.abc import Iterator

import qfarm

Cell = tuple[int, int]
Wall = tuple[int, int, str]


def parse(name: str) -> Cell:
    return ord(name[0]) - ord("a"), int(name[1]) - 1


def spell(file: int, rank: int) -> str:
    return f"{chr(ord('a') + file)}{rank + 1}"


def steps(cell: Cell, walls: set[Wall], size: Cell) -> Iterator[Cell]:
    file, rank = cell
    for to in (file, rank + 1), (file, rank - 1), (file + 1, rank), (file - 1, rank):
        low = min(cell, to)
        if to[0] == file:
            in_the_way = {(*low, "h"), (low[0] - 1, low[1], "h")}
        else:
            in_the_way = {(*low, "v"), (low[0], low[1] - 1, "v")}
        if 0 <= to[0] < size[0] and 0 <= to[1] < size[1] and not in_the_way & walls:
            yield to


def has_route(start: Cell, goal_rank: int, walls: set[Wall], size: Cell) -> bool:
    seen, stack = {start}, [start]
    while stack and stack[-1][1] != goal_rank:
        fresh = set(steps(stack.pop(), walls, size)) - seen
        seen |= fresh
        stack += sorted(fresh, key=lambda cell: -abs(cell[1] - goal_rank))
    return bool(stack)


def legal_moves(position: qfarm.Position) -> Iterator[str]:
    size = position.width, position.height
    walls = {(*parse(wall), wall[2]) for wall in position.walls}
    pawns = [parse(pawn) for pawn in position.pawns]
    own, other = pawns if position.turn == 1 else reversed(pawns)

    cells = set(steps(own, walls, size))
    if other in cells:
        beyond = set(steps(other, walls, size)) - {own}
        straight = 2 * other[0] - own[0], 2 * other[1] - own[1]
        cells = cells - {other} | ({straight} if straight in beyond else beyond)
    yield from (spell(*cell) for cell in cells)

    if position.walls_in_hand[position.turn - 1] == 0:
        return
    for file in range(size[0] - 1):
        for rank in range(size[1] - 1):
            for way, (right, up) in ("h", (1, 0)), ("v", (0, 1)):
                rivals = {(file, rank, "h"), (file, rank, "v")}
                rivals |= {(file + s * right, rank + s * up, way) for s in (-1, 1)}
                after = walls | {(file, rank, way)}
                if not rivals & walls and all(
                    has_route(pawn, goal_rank, after, size)
                    for pawn, goal_rank in zip(pawns, (size[1] - 1, 0), strict=True)
                ):
                    yield spell(file, rank) + way


if __name__ == "__main__":
    positions = qfarm.diff(legal_moves, qfarm.Position(board="5x5", walls=5), games=30)
    print(f"{positions} positions agree")
