"""The lecture's two problems, on which most explorers open."""

from treelab.explore import LessonData

FLIPPER_AND_BILL = ["flipper_length_mm", "bill_length_mm"]

MASS = LessonData("tl.datasets.penguins().dropna()", "body_mass_g", FLIPPER_AND_BILL)
SPECIES = LessonData(
    'tl.datasets.penguins().drop(columns=["island", "sex", "year"]).dropna()',
    "species",
    FLIPPER_AND_BILL,
)
