"""Write 2,000 invented grocery baskets, one on each line: python make_sample.py FILE.csv"""

import random
import sys
from pathlib import Path

# How often a shopper buys for each meal, and what it takes.
MEALS = [
    (0.30, ["bread", "butter", "jam"]),
    (0.20, ["pasta", "tomatoes", "parmesan", "basil"]),
    (0.15, ["coffee", "milk", "sugar"]),
    (0.10, ["tortillas", "beans", "avocado", "limes"]),
    (0.08, ["flour", "eggs", "butter", "sugar"]),
]
EXTRAS = ["apples", "bananas", "beer", "cheese", "eggs", "milk", "rice", "soap", "tea", "yogurt"]


def invent_basket(dice: random.Random) -> list[str]:
    basket = set(dice.sample(EXTRAS, dice.randint(1, 3)))
    for share, ingredients in MEALS:
        if dice.random() < share:
            basket.update(item for item in ingredients if dice.random() < 0.75)
    return sorted(basket)


if __name__ == "__main__":
    dice = random.Random(1)
    path = Path(sys.argv[1])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(",".join(invent_basket(dice)) + "\n" for _ in range(2000)))
