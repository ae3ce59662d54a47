"""Lesson 0: reading a tree, and trying out the checker."""

from functools import partial

from treelab.exercises import Lesson

lesson = Lesson("00_start", "Start here")

lesson.question(
    "vaccine_path",
    title="follow a path",
    correct="b",
    explanations={
        "One": "One question settles it only for someone of 50 or over.",
        "Two": "Age does not settle it, and risk does. The job is never asked about.",
        "Three": "The tree has three questions, but a path ends at the first leaf that it reaches.",
    },
)

lesson.reading(
    "tree_or_line",
    title="which is easier to read?",
    asks="You must tell someone why they have to wait. Would you rather have the tree or the "
    "linear model? Is there anything that the other one shows better?",
    covers=[
        "A tree gives one case a short reason, with no arithmetic, and can stop asking early.",
        "A linear model gives each predictor one effect that holds for everyone, and changes "
        "gradually where a tree jumps.",
        "A tree is easy to read only while it is small.",
    ],
)

lesson.question(
    "deeper_steps",
    title="a deeper tree",
    correct="c",
    explanations={
        "A smooth curve through the middle of the points.": (
            "Each leaf predicts one number, however many leaves there are. Can that slope?"
        ),
        "The same single step, as there is only one predictor to ask about.": (
            "A tree may ask about the same predictor again, with another cutoff."
        ),
        "Many narrow steps, some of which go down.": (
            "Each new question cuts a step in two, and each half rests on fewer penguins."
        ),
    },
)


def mass_by(cuts: tuple[float, float, float], flipper: float, leaves: tuple[int, ...]) -> int:
    return leaves[sum(flipper >= cut for cut in cuts)]


CUTS, LEAVES = (193.5, 206.5, 214.5), (3555, 3943, 4615, 5325)


def penguin_mass(flipper: float) -> int:
    return mass_by(CUTS, flipper, LEAVES)


lesson.function(
    "penguin_mass",
    penguin_mass,
    title="a tree as nested ifs",
    cases=lambda rng: [
        180,
        200,
        210,
        225,
        *(cut + by for by in (-0.5, 0.5, 0, -0.1) for cut in CUTS),
    ],
    draw=lambda rng, n: round(rng.uniform(160, 245), 1),
    tolerance=1,
    mistakes={
        "A flipper exactly at a cutoff answers no, and goes right. Use `<`, not `<=`.": (
            lambda flipper: penguin_mass(flipper - 1e-9)
        ),
        "That stops after the first question. Each side has a second `if` inside it.": (
            partial(mass_by, CUTS, leaves=(3703, 3703, 5047, 5047))
        ),
        "Yes and no are swapped at the second question. Yes goes left.": (
            partial(mass_by, CUTS, leaves=(3943, 3555, 5325, 4615))
        ),
    },
    hints=[
        "Start at the top of the diagram: `if flipper < 206.5:` … `else:` …",
        "Inside each of those, indent another `if` and `else`, each with its own `return`.",
    ],
    takeaway="A fitted tree is no more than that. Lesson 1 shows how its numbers are found.",
)
